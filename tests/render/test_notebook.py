"""A Result in a real kernel."""

import pytest

from tests.oracles import ROOT

CELLS = [
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); import lsqlab",
    "result = lsqlab.fit(data={'<b>x</b>': [1, 2, 4, 5, 7], 'y': [1, 3, 2, 6, 8]}); result",
    "result.plot(panels='fit')",
]


def test_a_result_shows_its_picture_and_tables_and_a_figure_shows_once(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    (result,), (figure,) = (cell.outputs for cell in notebook.cells[1:])
    page = result["data"]["text/html"]
    assert all(text in page for text in ("data:image/png;base64,iVBOR", "<table>", "&lt;b&gt;x&lt;/b&gt;"))
    assert "Coefficients" in result["data"]["text/plain"]
    assert figure["data"]["image/png"].startswith("iVBOR")
