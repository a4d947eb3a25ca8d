// Opens a SYCL queue, on Weft if the SYCL runtime lists it.
#pragma once

#include <cstdio>
#include <sycl/sycl.hpp>

constexpr uint32_t WEFT_VENDOR_ID = 0x57454654;

inline sycl::queue open_queue() {
    sycl::device device([](const sycl::device &candidate) {
        return candidate.get_info<sycl::info::device::vendor_id>() == WEFT_VENDOR_ID ? 1 : 0;
    });
    std::printf("Device: %s\n", device.get_info<sycl::info::device::name>().c_str());
    return sycl::queue(device);
}

inline int verdict(size_t wrong) {
    std::printf("%zu results are wrong.\n", wrong);
    return wrong != 0;
}
