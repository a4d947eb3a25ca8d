// Renders 488 spheres at 1200x800 in groups of 8x8, with buffers and accessors.
#include "queue.hpp"
#include "scene.hpp"

struct Render {
    sycl::accessor<uint32_t, 1, sycl::access_mode::write> picture;
    sycl::accessor<Sphere, 1, sycl::access_mode::read> spheres;
    Camera camera;

    void operator()(sycl::nd_item<2> item) const {
        picture[item.get_global_linear_id()] =
            shade(item.get_global_id(1), item.get_global_id(0), camera, &spheres[0], spheres.size());
    }
};

int main() {
    std::vector<Sphere> spheres = make_scene();
    std::vector<uint32_t> picture(WIDTH * HEIGHT);
    sycl::queue queue = open_queue();
    {
        sycl::buffer<uint32_t> picture_buffer(picture.data(), picture.size());
        sycl::buffer<Sphere> sphere_buffer(spheres.data(), spheres.size());
        queue.submit([&](sycl::handler &handler) {
            handler.parallel_for(sycl::nd_range<2>({HEIGHT, WIDTH}, {GROUP, GROUP}),
                                 Render{{picture_buffer, handler}, {sphere_buffer, handler}, CAMERA});
        });
    }
    size_t wrong = count_wrong_pixels(picture.data(), spheres);
    return verdict(wrong);
}
