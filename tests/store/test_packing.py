import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from service.media import scene
from service.store.compression import compress
from service.store.packing import pack, unpack
from tracker_core.storage.encoding import write_array


@given(arrays(np.uint8, array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)))
def test_any_array_reads_back(array):
    part = write_array(array)
    assert unpack(pack("detector/any", part)) == part


def test_a_noisy_picture_takes_less_than_when_it_is_only_compressed():
    image = scene.image(0)[::2, ::2]
    part = write_array(image + np.random.default_rng(0).integers(0, 4, image.shape, np.uint8))
    assert len(pack("detector/strip0", part)) < 0.8 * len(compress(part))
    assert unpack(compress(part)) == part
