import pytest

import lsqlab
from lsqlab.data.load import load_dataset
from lsqlab.design import mentions
from lsqlab.machine.parallel import Resources, computing
from lsqlab.runs.plan import plan


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """The dataset that `fit` would get. Text with a line break, or bytes, is first written to a file."""
    folder = tmp_path_factory.mktemp("tables")

    def dataset(data=None, **keys):
        keys["data"] = data
        for key in ("data", "test", "predict"):
            if isinstance(content := keys.get(key), bytes) or (isinstance(content, str) and "\n" in content):
                keys[key] = folder / f"{key}.csv"
                keys[key].write_bytes(content if isinstance(content, bytes) else content.encode())
        job = plan("fit", None, keys)
        with computing(Resources()):
            return load_dataset(job.settings, job.table, mentions(job.settings))

    return dataset


@pytest.fixture
def refusal(load):
    def message(data=None, **keys):
        with pytest.raises(lsqlab.LsqlabError) as error:
            load(data, **keys)
        return str(error.value)

    return message
