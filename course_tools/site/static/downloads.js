// In a folder, a download is saved from its twin: see course_tools/site/downloads.py.
if (location.protocol === "file:") {
  const root = new URL(document.documentElement.dataset.content_root, location).href;
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[download]");
    if (!link?.href.startsWith(root)) return;
    event.preventDefault();
    const twin = document.createElement("script");
    twin.src = `${root}_twins/${link.href.slice(root.length)}.js`;
    twin.save = (content) => {
      const bytes = Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
      const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
      const download = link.download || decodeURIComponent(link.pathname.split("/").pop());
      Object.assign(document.createElement("a"), { href, download }).click();
    };
    // An archive has no twin, and needs none.
    twin.onerror = () => location.assign(link.href);
    document.head.append(twin);
  });
}
