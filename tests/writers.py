"""Writing label maps in each format, through other libraries than the ones that read them where possible."""

import highdicom
import nibabel
import nrrd
import numpy as np
import pydicom
import SimpleITK
from pydicom.sr.codedict import codes
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid

FLIP = np.diag([-1.0, -1, 1, 1])
PATIENT = "Roe^Secret"
FRAME = generate_uid(entropy_srcs=["frame"])
VOLUME_FORMATS = ("nii", "nii.gz", "2.nii", "hdr", "mgz", "nrrd", "nhdr", "mha", "mhd", "seg.nrrd", "dcm")


def itk_image(array, affine):
    image, lps = SimpleITK.GetImageFromArray(array.T), FLIP @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    image.SetSpacing(spacing), image.SetOrigin(lps[:3, 3]), image.SetDirection((lps[:3, :3] / spacing).ravel())
    return image


def write(path, array, affine):
    name = path.name
    if name.endswith(".seg.nrrd"):
        slicer(path, [array], affine, [(f"part {label}", 0, label) for label in np.unique(array)[1:]])
    elif name.endswith(".dcm"):
        dicom_seg(path, array, affine)
    elif name.endswith((".nrrd", ".nhdr", ".mha", ".mhd")):
        SimpleITK.WriteImage(itk_image(array, affine), path, useCompression=True)
    else:
        kinds = {"2.nii": nibabel.Nifti2Image, ".hdr": nibabel.Nifti1Pair, ".mgz": nibabel.MGHImage}
        next((kind for end, kind in kinds.items() if name.endswith(end)), nibabel.Nifti1Image)(
            array, affine
        ).to_filename(path)
    return path


def slicer(path, layers, affine, segments):
    lps = FLIP @ affine
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full(3, np.nan), lps[:3, :3].T]),
        "space origin": lps[:3, 3],
        "kinds": ["list", "domain", "domain", "domain"],
    }
    for number, (name, layer, value) in enumerate(segments):
        fields = {"ID": f"s{number}", "Name": name, "Layer": layer, "LabelValue": value, "Color": "1 0 0.2"}
        header |= {f"Segment{number}_{key}": str(value) for key, value in fields.items()}
    nrrd.write(str(path), np.stack(layers), header)
    return path


def _dataset(sop_class, modality, series, frame=FRAME):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.update({"SOPClassUID": sop_class, "SOPInstanceUID": generate_uid(), "Modality": modality})
    dataset.update(
        {"PatientName": PATIENT, "PatientID": "ID-77123", "SeriesInstanceUID": series, "FrameOfReferenceUID": frame}
    )
    dataset.update(
        dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], "")
    )
    dataset.StudyInstanceUID = generate_uid(entropy_srcs=["study"])
    return dataset


def _decimals(values):
    return [f"{value:.8g}" for value in values]


def slices(array, affine, frame=FRAME):
    lps, series, found = FLIP @ affine, generate_uid(), []
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    for index in range(array.shape[2]):
        dataset = _dataset(CTImageStorage, "CT", series, frame)
        dataset.ImagePositionPatient = _decimals(lps[:3] @ [0, 0, index, 1])
        dataset.ImageOrientationPatient = _decimals((lps[:3, :2] / spacing[:2]).T.ravel())
        dataset.PixelSpacing, dataset.SliceThickness = _decimals(spacing[1::-1]), _decimals(spacing[2:])[0]
        dataset.set_pixel_data(
            np.ascontiguousarray(array[..., index].T.astype(np.int16) + 1024).view(np.uint16), "MONOCHROME2", 16
        )
        dataset.RescaleSlope, dataset.RescaleIntercept = 1, -1024
        found.append(dataset)
    return found


def dicom_series(folder, datasets):
    """Under names that are not in slice order, and have no ending."""
    folder.mkdir(exist_ok=True)
    for dataset in datasets:
        dataset.save_as(folder / dataset.SOPInstanceUID[-12:], enforce_file_format=True)
    return folder


def dicom_seg(path, array, affine, kind="BINARY", names=None, frame=FRAME):
    """From a label map, or from one channel for each segment."""
    count = array.shape[3] if array.ndim == 4 else int(array.max())
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
        for number, name in enumerate(names or [f"part {label}" for label in range(1, count + 1)], 1)
    ]
    highdicom.seg.Segmentation(
        slices(np.zeros(array.shape[:3]), affine, frame),
        np.ascontiguousarray(array.swapaxes(0, 2)),
        kind,
        descriptions,
        *(generate_uid(), 1, generate_uid(), 1, "tests", "tests", "1", "1"),
    ).save_as(path)
    return path


def rtstruct(path, structures, affine, frame=FRAME):
    """From names, each with its contours: a geometric type and voxel indices."""
    dataset = _dataset(RTStructureSetStorage, "RTSTRUCT", generate_uid(), frame)
    dataset.StructureSetROISequence, dataset.ROIContourSequence, dataset.RTROIObservationsSequence = [], [], []
    for number, (name, contours) in enumerate(structures.items(), 1):
        roi, drawn, observed = pydicom.Dataset(), pydicom.Dataset(), pydicom.Dataset()
        roi.update({"ROINumber": number, "ROIName": name, "ReferencedFrameOfReferenceUID": frame})
        drawn.ReferencedROINumber, drawn.ContourSequence, observed.ReferencedROINumber = number, [], number
        for kind, indices in contours:
            contour = pydicom.Dataset()
            contour.ContourGeometricType = kind
            contour.ContourData = _decimals(nibabel.affines.apply_affine(FLIP @ affine, indices).ravel())
            drawn.ContourSequence.append(contour)
        dataset.StructureSetROISequence.append(roi)
        dataset.ROIContourSequence.append(drawn)
        dataset.RTROIObservationsSequence.append(observed)
    dataset.save_as(path, enforce_file_format=True)
    return path
