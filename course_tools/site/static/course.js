// Whatever scrolls sideways (wide tables, long formulas, code) must be within reach of the keyboard.
{
  const scrollers = "article :is(pre, div.math, .cell_output .output, .pst-scrollable-table-container)";
  const watcher = new ResizeObserver((entries) => {
    for (const { target } of entries) if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
  });
  const watch = () => {
    watcher.disconnect();
    document.querySelectorAll(scrollers).forEach((element) => watcher.observe(element));
  };
  watch();
  window.addEventListener("load", () => window.MathJax?.startup?.promise.then(watch));
}
