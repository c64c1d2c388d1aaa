title: How much memory does prediction need?
author: the predgeom authors
copyright: ""
only_build_toc_files: true
exclude_patterns: [".*", assignments, benchmarks, docs, notebooks, predgeom, tests, tools]

execute:
  execute_notebooks: "off" # tools/site/execution.py runs them, several at once, and keeps their outputs

bibtex_bibfiles: [chapters/references.bib]

parse:
  myst_enable_extensions: [amsmath, attrs_block, colon_fence, deflist, dollarmath]

# tools/site/extension.py fills this in, for the source buttons, when PREDGEOM_REPOSITORY is set.
repository:
  url: ""
  branch: main

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false # tools/pdf/latex.py lays out the parts, without its 1.4 GB of fonts
  latex_documents:
    targetname: book.tex

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.autosummary, sphinx.ext.napoleon, sphinx_exercise]
  local_extensions:
    tools.site.extension: .
  recursive_update: true
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    autosummary_generate: false
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    default_role: code
    html_context:
      default_mode: auto
    html_copy_source: false # tools/site/downloads.py offers the readers' notebooks
    html_show_copyright: false
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
    math_numfig: false
    napoleon_attr_annotations: false # ArrayLike would be spelt out over six lines
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    nb_execution_show_tb: true
    nb_merge_streams: true
