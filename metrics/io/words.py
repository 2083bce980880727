"""The words by which a file's or an array's name says what it is, and not which case."""

REFERENCE = frozenset({"gt", "truth", "groundtruth", "ref", "reference", "label", "labels", "manual", "clinical"})
REFERENCE |= {"gts", "labelstr", "labelsts"}
PREDICTION = frozenset({"pred", "preds", "prediction", "predictions", "predicted", "auto"})
LABELS = frozenset({"seg", "dseg", "segs", "segmentation", "segmentations", "mask", "masks"})
OF_LABELS = REFERENCE | PREDICTION | LABELS
# These say only that something is an image. A prediction is often named after its input.
IMAGE = frozenset({"img", "imgs", "image", "images", "imagestr", "imagests", "imaging", "volume"})
# These can also tell one case from another, as a patient's CT from their MR.
SCAN = IMAGE | {"scan", "data", "raw", "ct", "mr", "mri", "pet", "suv", "flair", "adc", "dwi"}
REGISTRATION = frozenset({"warp", "warped", "field", "disp", "flow", "transform", "affine", "landmarks", "points"})
REGISTRATION |= {"fixed", "moving", "inverse"}
