# `course build` runs the pages, then hands them to Jupyter Book, and fails on any warning.
# `jupyter-book build .` gives the same site, but lets Sphinx's warnings pass.
title: Linear Models
author: The Linear Models course
copyright: ""

execute:
  # course_tools.site runs the pages beforehand, side by side and only where something changed.
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [attrs_block, colon_fence, deflist, dollarmath, smartquotes]

html:
  use_multitoc_numbering: false

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: false
  config:
    # Jupyter Book's own list, without Thebe (whose script fails offline) and what we do not use.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - course_tools.site.extension
      - course_tools.student.extension
    language: en
    myst_heading_anchors: 3
    myst_dmath_allow_digits: false
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: literal
    add_module_names: false
    toc_object_entries: false
    html_context: {default_mode: auto}
    html_copy_source: false
    html_use_index: false
    html_domain_indices: false
    mathjax3_config:
      # Without these two, bad TeX is shown as an error instead of passing for red text.
      tex: {packages: {"[-]": [noerrors, noundefined]}}
      # The menu fetches further scripts, which the site does not carry.
      options: {enableMenu: false}
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: []
      search_bar_text: Search the book
      footer_content_items: [extra-footer.html]
      extra_footer: Text under CC BY 4.0, code under the MIT licence.
      toc_title: On this page
      use_download_button: false
      use_fullscreen_button: false
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
