import pandas as pd
import pytest

import vgcnkit as vk
from vgcnkit._io.own_features import align_features


@pytest.mark.parametrize("labels, remedy", [(["a", "b"], "'label/name'"), (["a", "a"], "rename")])
def test_a_repeated_name_is_rejected_with_an_applicable_remedy(labels, remedy):
    with pytest.raises(vk.KitError, match=f"named 'x': .*{remedy}"):
        align_features({"x": [1.0]}, pd.DataFrame({"name": "x", "label": labels}))
