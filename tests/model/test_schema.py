import numpy as np
import pytest

from halfmoon.dataset.fields import Field
from halfmoon.model.schema import BLANK, UNSEEN, Category
from halfmoon.search.observations import learn_column


@pytest.mark.parametrize(("fill", "code"), [(1, 1), (BLANK, np.nan), (UNSEEN, np.nan)])
def test_a_blank_is_the_dash_only_where_the_model_learnt_it_so(fill, code):
    column = Category("coated", 0, ("x", "—"), (0.5, 0.5), fill)
    np.testing.assert_array_equal(column.recode(np.array([0, np.nan]), ["x"]), [0, code])


def test_a_blank_target_is_no_class():
    field, rows = Field("y", 0, "category", np.array([0.0, 1.0]), ["x", "—"]), np.arange(2)
    assert learn_column(field, rows).blank_is_label
    assert not learn_column(field, rows, rows).blank_is_label
