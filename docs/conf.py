"""The manual as a site: `sphinx-build -W docs site`."""

import re
import zipfile
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

import ego_py

DOCS = Path(__file__).parent

project, release = "ego_py", ego_py.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
templates_path = ["_templates"]
# A name in backticks links to its page if it has one.
default_role = "py:obj"
# A docstring gives a type in words, such as "(low, high)", which is no reference.
suppress_warnings = ["ref.python"]
autodoc_typehints = "none"
# Only dashes are typeset, since quotes must stay as a user types them.
smartquotes_action = "D"
# Parameters that share a description stay together.
napoleon_use_param = False
napoleon_google_docstring = False

html_title = "ego_py"
html_theme = "pydata_sphinx_theme"
html_theme_options = {
    "show_toc_level": 2,
    "navbar_center": [],
    "secondary_sidebar_items": {"**": ["page-toc"], "tutorial": []},
}
html_sidebars = {"**": ["contents"]}
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_sourcelink = html_show_copyright = False
html_math_renderer = "mathml"

# The members that the page of each class shows, in this order. The others serve the package itself.
# Users make these classes. One that is in neither table shows only its description.
MADE = {
    "Optimizer": """ask ask_runs tell fail cancel withdraw revise add_pending reoffer stop done pending spent
        asked_ids asked_fidelities predict result from_journal close""",
    "Output": "goal at_most at_least equals tolerance unit formula target curve weights sd at accuracy",
    "Evaluation": "y failure extras sd jac seconds",
    "MFunction": "close",
    "Problem": "n_obj n_con batch_size optimum front ref settings",
    "Method": "propose lacks start_size start_design least_runs surrogate",
    "Space": "names sample snap allowed features neighbours encode decode",
    "GeneticSearch": "ask tell done best",
    "Correlation": "between",
    "Likelihood": "posterior value_and_gradient",
}
# Users only receive these, so their pages leave out the constructor's arguments.
RECEIVED = {
    "Result": """x fun y constraints run_id message success feasible stop_reason nfev nit spent seed journal
        history pending model predict noise estimate estimate_sd feasible_probability hypervolume
        reference_point hypervolume_from restraints expected_gain share share_at fit spending
        wrong_gradients""",
    "Runs": """id x y sd status reason extras origin feasible seconds penalty best fidelity coarse cost curves
        jac columns""",
    "Run": "",
    "Fit": """names curve curves residuals standard_errors covariance correlations jacobian undetermined
        converged degrees_of_freedom""",
    "Model": "predict interval outside noise leave_one_out",
    "Suggestions": "rows reasons notes variables q2 q2_range model",
    "TableRuns": "x y failed pending notes rows",
    "StudyFile": "command arguments notes",
    "Comparison": "rows curves trials settings plot to_csv curves_to_csv",
    "Step": "task history count rng memory",
    "Task": "n_obj n_con n_eq constrained batch_size max_evals noisy space",
    "History": "u objectives constraints feasible failed pending",
    "KrigingModel": "theta beta sigma2 log_likelihood nugget noise trend correlation power",
    "CrossValidation": "rmse q2 rmse_range q2_range unexplored errors residuals mean sd",
    "Surrogate": "predict noise",
    "Boxes": "",
    "Posterior": "mean predict predict_with_gradients mean_with_gradient joint",
}
autosummary_context = {"shown": {name: members.split() for name, members in (MADE | RECEIVED).items()}}


def hide_internal_arguments(app, what, name, obj, options, signature, returned):
    if what == "class":
        return "" if obj.__name__ in RECEIVED else re.sub(r", _\w+=\w+", "", signature or ""), None
    return None


def keep_colons(app, what, name, obj, options, lines):
    """Napoleon takes the text before a field's first colon for its type, so give it an empty one."""
    if what in ("attribute", "property") and lines and lines[0]:
        lines[0] = ": " + lines[0]


def zip_examples(app, page, source):
    """In the repository a link shows an example's folder. On the site it downloads all its files."""

    def archive(link):
        name = f"generated/{link[1]}.zip"
        with zipfile.ZipFile(DOCS / name, "w", zipfile.ZIP_DEFLATED) as packed:
            for file in sorted((DOCS.parent / "examples" / link[1]).iterdir()):
                # Whoever has run the example has left its journal and the folder of its runs there.
                if file.is_file() and ".journal" not in file.name:
                    packed.write(file, f"{link[1]}/{file.name}")
        return f"]({name})"

    source[0] = re.sub(r"\]\(\.\./examples/(\w+)\)", archive, source[0])


def write_mathml(translator, node):
    """Browsers draw MathML by themselves, where MathJax would have to be fetched."""
    is_block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if is_block else "inline")
    # As an operator, ln gets the space around it that TeX gives.
    mathml = mathml.replace("<mi>ln</mi>", '<mo lspace="0.17em" rspace="0.17em">ln</mo>')
    translator.body.append(f'<div class="equation">{mathml}</div>' if is_block else mathml)
    raise nodes.SkipNode


def setup(app):
    app.connect("autodoc-process-signature", hide_internal_arguments)
    app.connect("autodoc-process-docstring", keep_colons, priority=400)
    app.connect("source-read", zip_examples)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
