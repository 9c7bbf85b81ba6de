"""The tuned constants of the motion detector.

Lengths are in pixels of the background, colours in levels from 0 to 255, and times in seconds. An
object's size is the root of its box's area.
"""

from typing import NamedTuple


class BackgroundOptions(NamedTuple):
    pixels: int = 320 * 240
    """The background's area, unless the frame's is smaller."""
    strip_pixels: int = 240 * 8
    """The area of each of the strips in which the background learns and is stored."""
    cycle: float = 3.0
    """The time in which every strip learns once."""
    learning_rate: float = 0.3
    """The share of its error that a background pixel loses when its strip learns."""
    largest_step: float = 12.0
    """The most that a background pixel changes when its strip learns."""
    noise_rate: float = 0.2
    """The learning rate of a pixel's noise."""
    most_noise: float = 20.0
    """The cap on the errors from which a pixel's noise is learnt."""
    relight_above: float = 1.5
    """A background that is darker than the scene by this factor is too coarse, and is relit."""
    most_support: float = 4.0
    """The cap on a colour's support: how long a change must last to become background."""
    least_support: float = 0.15
    """The support that a challenger needs even against a new background or a ghost."""
    ghost_support: float = 0.25
    """The support from which a challenger's pixels are tested for being a ghost."""
    same_colour: float = 14.0
    """The difference within which a pixel supports its challenger."""


class LightOptions(NamedTuple):
    sample_step: int = 7
    """The distance between the pixels to which the whole picture's gain is fitted."""
    cell: int = 6
    """The side of the cells that each get a gain of their own."""
    pedestal: float = 16.0
    """Added to levels before a cell's gain applies, so that light on black is an offset."""
    roughness: float = 4.0
    """The mean error that the gains may leave in a smooth cell, in a picture without noise."""
    noise_roughness: float = 1.5
    """What a smooth cell's error may gain for each level of the picture's noise."""
    change_roughness: float = 0.08
    """What a smooth cell's error may gain for each level by which the cell has changed."""
    unchanged: float = 8.0
    """The difference in its mean below which a cell counts as unchanged."""
    least_unchanged: int = 12
    """The unchanged cells that a smooth area must include for its changes to be light."""
    least_share: float = 0.12
    """The share of the picture from which a smooth area is light even with no unchanged cell."""


class ForegroundOptions(NamedTuple):
    contrast: float = 20.0
    """How far a bright pixel must differ from the background, in a picture without noise."""
    dark_share: float = 0.7
    """The share of `contrast` that a black pixel needs."""
    noise_weight: float = 3.0
    """What the needed difference gains for each level of the picture's or the pixel's noise."""
    light_weight: float = 0.25
    """What the needed difference gains for each level of local light, which is a rough fit."""
    edge_slack: float = 0.4
    """The fraction of a pixel by which an edge of the background may move unnoticed."""
    shadow: float = 0.75
    """A pixel that keeps its hue and this share of its brightness is in shadow."""
    gap: int = 5
    """The height of the gaps in the foreground that are closed."""
    ghost_ratio: float = 1.4
    """A blob whose outline is this much sharper in the background than in the frame is a ghost."""
    shortest_outline: int = 12
    """The length of outline that is needed to call a blob a ghost."""
    scene_change: float = 0.6
    """The share of foreground in the picture at which the background starts again."""
    night_chroma: float = 1.0
    """The mean difference between blue and red below which a picture is in night mode."""
    day_chroma: float = 3.0
    """The mean difference between blue and red above which a picture is in colour."""


class CameraOptions(NamedTuple):
    least_spread: float = 0.12
    """The share of a coarse grid's cells that must hold foreground if the camera has moved."""
    least_change: float = 0.03
    """The share of the picture that must be foreground if the camera's view is lost."""
    cells: int = 48
    """About how many cells of the background may each give a corner."""
    points: int = 30
    """How many of the strongest corners are followed into the frame."""
    least_points: int = 10
    """With fewer corners than this, the camera is taken to stand still."""
    least_texture: float = 2.0
    """The least mean squared gradient of a corner, along the direction in which that is least."""
    inlier_error: float = 0.7
    """How far from where the warp puts it a point may be found, and still agree with it."""
    least_inliers: float = 0.3
    """The share of the corners that must agree on a warp."""
    sure_inliers: float = 0.7
    """With a smaller share, the corners are also looked for where phase correlation points."""
    least_shift: float = 0.25
    """A smaller shift is not undone."""
    blank: float = 4.0
    """The standard deviation below which a frame shows nothing, as when the lights are out."""
    smoothing: float = 1.0
    """The time constant of the mean warp."""
    drift: float = 5.0
    """The shift of the mean warp at which the camera has turned, and does not merely shake."""
    jump: float = 20.0
    """The shift of a single frame's warp at which the camera has turned."""
    patience: float = 0.6
    """How long the background is kept while no warp is found, as when something passes the lens."""
    repeat_within: float = 4.0
    """A camera that turns twice within this time is moving."""
    still_shift: float = 2.5
    """The shift within which a moving camera must stay to count as still again."""
    settle: float = 1.5
    """How long a moving camera must stay within `still_shift`."""


class BlobOptions(NamedTuple):
    smallest: int = 30
    """The pixels in the smallest blob that counts."""
    most: int = 200
    """The most blobs in a frame. The largest are kept."""
    thin: float = 0.2
    """Columns with less than this share of a blob's fullest are cut off, as a shadow would be."""
    limb: float = 0.1
    """How far, over a blob's height, its box still reaches into thin columns, for arms and feet."""
    least_height: int = 16
    """A lower blob is never cut into people."""
    narrow: float = 0.5
    """A blob whose width over its height is less is never cut into people."""
    widest: float = 0.75
    """A blob is not cut if the pieces' mean width over its height would be more."""
    sliver: float = 5.0
    """The most height over width of a person who is cut from a blob."""
    waist: float = 0.6
    """A blob is cut at a column that holds less than this share of the fullest on each side."""
    notch: float = 0.05
    """For such a cut, its top must dip by this share of its height too, unlike a van's roof."""
    tall: float = 0.5
    """A person's least share of the height of the blob or layer in which they are found."""
    head: float = 0.15
    """A blob is cut where its top dips by this share of its height, between two heads."""
    head_drop: float = 0.35
    """How far below a blob's top, over its height, a head may be."""
    upright: float = 1.3
    """The least height over width of a person."""
    slim: float = 4.0
    """The most height over width of a person who is joined from stacked blobs."""
    whole: float = 2.0
    """Two blobs whose height over width is more are two people, even one above the other."""
    stack_gap: float = 0.2
    """The widest gap between stacked blobs, over their joint height."""
    stack_overlap: float = 0.6
    """The share of the narrower one's width that stacked blobs have in common."""


class MatchingOptions(NamedTuple):
    part: float = 0.6
    """A blob is a part of a layer if this share of it lies in the layer's box."""
    gap: float = 0.2
    """The widest gap between the parts of an object, over its size."""
    own_overlap: float = 0.5
    """A blob that overlaps one layer by this much is a part of no other."""
    least_overlap: float = 0.1
    """The overlap that a layer needs with a blob to continue in it."""
    member: float = 0.5
    """A layer shares another's blob if this share of its box lies in that blob."""
    duplicate: float = 0.7
    """Two layers that move alike are one if this share of either lies in the other."""
    fragment: float = 0.2
    """A box with less than this share of a layer's area need only lie within `gap` of it."""
    squat: float = 1.0
    """Only a layer with less height over width, as a vehicle has, takes such fragments."""
    split: float = 0.5
    """A new layer has split off an object if this share of it lies in that object's box."""
    same_speed: float = 0.3
    """The difference in velocity, in sizes a second, below which two layers move alike."""


class LayerOptions(NamedTuple):
    samples: int = 128
    """The pixels in a layer's template."""
    cap: int = 50
    """The cap on a template pixel's distances to the frame and to the background."""
    fastest: float = 10.0
    """How fast, in sizes a second, a new layer may move."""
    swerve: float = 1.5
    """How fast, in sizes a second, a layer may leave its predicted path."""
    least_reach: float = 1.5
    """The radius of the search for a layer that has had no time to move."""
    most_reach: float = 2.0
    """The most sizes that the search's radius gains with the time between frames."""
    motion_prior: float = 3.0
    """The gain that a match loses for lying at the rim of the search."""
    least_gain: float = 10.0
    """The mean gain, in levels, at which a template has been found."""
    velocity_time: float = 0.3
    """The time constant of a layer's velocity."""
    size_time: float = 0.1
    """The time constant with which a layer's edges follow its blob's."""
    odd_edge: float = 0.3
    """The error of an edge, over the box's side, at which the edge follows half as fast."""
    shared_rate: float = 0.5
    """How much more slowly edges follow a blob that holds several layers."""
    young: float = 0.7
    """The age until which a layer's box is simply its blob's."""
    refresh_after: float = 0.7
    """The pixels moved, plus the seconds passed, after which a template is refreshed."""
    refresh_every: int = 2
    """One in so many of a template's pixels is replaced when it is refreshed."""
    shared_refresh_every: int = 10
    """One in so many is replaced while the layer shares its blob."""
    coast: float = 0.5
    """How long a layer is kept while it has no blob."""
    hidden: float = 2.0
    """How long a layer is kept while it is hidden in another's blob."""
    crossing: float = 1.2
    """A pixel stays foreground for so many times as long as a layer takes to pass over it."""
    tentative_hold: float = 30.0
    """An unconfirmed layer that would keep a pixel foreground for longer keeps none."""
    arrived: float = 1.0
    """An object that has come so many sizes is kept however long it stops."""
    least_arrival: float = 16.0
    """The distance that an object must also have come for that, however small it is."""
    settle_after: float = 4.0
    """How long any other layer must stand still to become background."""
    parked_after: float = 1.0
    """How long an object must stand still for its box to be frozen."""
    adopt_overlap: float = 0.5
    """The overlap with a track at which a layer is confirmed at once."""


class ValidationOptions(NamedTuple):
    """What a layer must show to be confirmed as an object."""

    least_age: float = 0.25
    """How long it must have lasted."""
    least_hits: int = 2
    """In how many frames in a row its template must have been found."""
    clutter_a_hit: int = 4
    """It needs one more such frame for each so many layers that start in the same frame."""
    most_hits: int = 7
    """The most such frames that clutter can ask for."""
    least_travel: float = 2.0
    """How far its template must have moved."""
    size_travel: float = 0.05
    """How many of its sizes farther its template must have moved."""
    small: float = 15.0
    """The size below which it is too small for its look to tell it from the background."""
    small_travel: float = 8.0
    """How far the template of such a small layer must have moved."""
    pacing_age: float = 3.0
    """The age from which an object that has not arrived is dropped if it only goes to and fro."""
    pacing_directness: float = 0.25
    """The distance over the length of its path below which it only goes to and fro."""
    sharp: float = 16.0
    """The median step, across its outline, of its difference from the background."""
    ghost_ratio: float = 1.4
    """Its outline may be at most this much sharper in the background than in the frame."""
    same_texture: float = 0.8
    """The correlation with the background's texture above which it is only light or shade."""
    glow: float = 0.8
    """The correlation of its brightness with its depth from the outline that makes it a glow."""
    glow_level: int = 160
    """The level that a glow's brightest pixel reaches."""
    steady_age: float = 1.5
    """How long a glow must have lasted."""
    swerve: float = 0.3
    """How far a glow's velocity may be from its mean velocity, over its speed."""
    sliver: float = 5.0
    """A layer that is no wider, or no higher, may be a swaying edge whatever its colours."""
    sway: int = 4
    """The radius within which the background's colours may have swayed into it."""
    novel: float = 0.3
    """The share of its pixels that must have colours which the background nearby has not."""
    displacement: int = 12
    """The radius within which the background is searched for its picture."""
    displaced_error: float = 0.6
    """The error of a match there, over that in place, below which it is the background swaying."""
    creep_age: float = 2.0
    """A layer that has kept to one direction for this long is not swaying."""
    creep_directness: float = 0.6
    """The least distance over the length of its path, for a layer to have kept its direction."""
    sway_travel: float = 20.0
    """The travel from which it needs no novel colours."""


class MotionDetectorOptions(NamedTuple):
    score: float = 0.8
    """The score of every detection."""
    longest_interval: float = 1.0
    """A longer time between two frames counts as this: nobody saw what happened in it."""
    taken: float = 0.5
    """The share of a layer that must lie in a client's detections for it to be left out."""


BACKGROUND, LIGHT, FOREGROUND = BackgroundOptions(), LightOptions(), ForegroundOptions()
CAMERA, BLOBS, MATCHING = CameraOptions(), BlobOptions(), MatchingOptions()
LAYERS, VALIDATION, DETECTOR = LayerOptions(), ValidationOptions(), MotionDetectorOptions()
