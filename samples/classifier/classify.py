"""Names what a picture shows, with a pretrained ResNet on OpenCV's OpenCL target, and checks it on the CPU target."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from resnet import SIDE, resnet_as_onnx

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def model_file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        return Path(model, name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name))


def read_picture(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path)) if path.is_file() else None
    if picture is None:
        sys.exit(f"{path} is not a picture that OpenCV can read")
    colours = cv2.dnn.blobFromImage(picture, 1 / 255, (SIDE, SIDE), swapRB=True, crop=True)
    return ((colours - np.reshape(MEAN, (3, 1, 1))) / np.reshape(DEVIATION, (3, 1, 1))).astype(np.float32)


def classify(model: bytes, picture: np.ndarray, target: int, label: str) -> np.ndarray:
    network = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
    network.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    network.setPreferableTarget(target)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        network.setInput(picture)
        chances = network.forward()
        times.append((time.perf_counter() - start) * 1000)
    print(f"{label}: {times[0]:.0f} ms at first, then {min(times):.0f} ms")
    return chances.ravel()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--model", default="microsoft/resnet-50", help="a name on Hugging Face, or a folder")
    options = parser.parse_args()

    # Left alone, OpenCV takes only a GPU, and only Intel's for networks.
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:")
    os.environ.setdefault("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1")
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV finds no OpenCL device")
    device = cv2.ocl.Device.getDefault()
    print(f"Device: {device.name()} ({device.vendorName()})")

    picture = read_picture(options.picture)
    config = json.loads(model_file(options.model, "config.json").read_bytes())
    model = resnet_as_onnx(config, model_file(options.model, "model.safetensors"))
    chances = classify(model, picture, cv2.dnn.DNN_TARGET_OPENCL, "OpenCL")
    expected = classify(model, picture, cv2.dnn.DNN_TARGET_CPU, "OpenCV's own code")
    for index in np.argsort(-chances)[:3]:
        print(f"{chances[index]:6.1%}  {config['id2label'][str(index)]}")
    right = np.allclose(chances, expected, rtol=1e-2, atol=1e-6)
    print("The results are right." if right else "FAILED")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
