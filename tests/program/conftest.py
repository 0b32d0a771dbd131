import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "memory: it limits the program's memory")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
