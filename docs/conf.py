"""Sphinx settings. Build with `sphinx-build -W docs docs/_build`."""

import os
import sys

import sklearn_spindly

project, release = "sklearn_spindly", sklearn_spindly.__version__
copyright = "2027, the sklearn_spindly developers"

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "myst_parser",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "literal"
myst_heading_anchors = 3

autodoc_typehints = "none"
numpydoc_show_class_members = False

os.environ["MPLBACKEND"] = "Agg"
sys.path.insert(0, os.path.dirname(__file__))
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "subsection_order": ["../examples/theory", "../examples/applications"],
    "within_subsection_order": "gallery_order.place",
    "download_all_examples": False,
    "write_computation_times": False,
    "abort_on_example_error": True,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["_static"]
html_show_sourcelink = False
html_sidebars = {page: [] for page in ("quick_start", "theory", "results", "benchmarks", "limits")}
html_theme_options = {
    "header_links_before_dropdown": 8,
    "secondary_sidebar_items": {"**": [], "api": ["page-toc"]},  # code and tables need the room
}
