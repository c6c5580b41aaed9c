"""The test configuration turns the project's own deprecation warnings into errors."""

import warnings

import pytest


@pytest.mark.parametrize("category", [DeprecationWarning, PendingDeprecationWarning, FutureWarning])
@pytest.mark.parametrize("module", ["contrafact.study.storage", __name__])
def test_a_deprecation_warning_in_project_code_is_an_error(category, module):
    with pytest.raises(category):
        warnings.warn_explicit("deprecated call", category, "example.py", 1, module=module)
