// A path tracer in plain C++, which runs on the device, and on the host to check it.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

constexpr int WIDTH = 1200, HEIGHT = 800, GROUP = 8, SPHERES = 488, RAYS = 4, BOUNCES = 12;

struct Vec {
    float x, y, z;

    Vec operator+(const Vec &v) const { return {x + v.x, y + v.y, z + v.z}; }
    Vec operator-(const Vec &v) const { return {x - v.x, y - v.y, z - v.z}; }
    Vec operator*(const Vec &v) const { return {x * v.x, y * v.y, z * v.z}; }
    Vec operator*(float s) const { return {x * s, y * s, z * s}; }
    float dot(const Vec &v) const { return x * v.x + y * v.y + z * v.z; }
    Vec unit() const { return *this * (1 / std::sqrt(dot(*this))); }
};

class Random {
    uint32_t state;

  public:
    explicit Random(uint32_t seed) : state(seed * 0x9e3779b9u + 1) {}

    float next() {
        state = state * 747796405u + 2891336453u;
        return float(((state ^ state >> 15) * 0x2c1b3c6du) >> 8) * 0x1p-24f;
    }

    Vec in_ball() {
        for (;;) {
            Vec v{2 * next() - 1, 2 * next() - 1, 2 * next() - 1};
            if (v.dot(v) < 1) return v;
        }
    }
};

struct Ray {
    Vec origin, way;
};

struct Sphere {
    enum Material { MATTE, METAL, GLASS };
    Vec centre;
    float radius;
    Vec colour;
    Material material;

    // Shortens `distance` if the ray meets this sphere sooner.
    bool hit(const Ray &ray, float &distance) const {
        Vec to = centre - ray.origin;
        float along = to.dot(ray.way), inside = along * along - to.dot(to) + radius * radius;
        if (inside <= 0) return false;
        float half = std::sqrt(inside), t = along - half > 0.01f ? along - half : along + half;
        if (t <= 0.01f || t >= distance) return false;
        distance = t;
        return true;
    }

    Vec scatter(Vec way, Vec normal, Random &random) const {
        if (material == MATTE) return normal + random.in_ball() * 0.99f;
        float cosine = -way.dot(normal);
        Vec mirrored = way + normal * (2 * cosine);
        if (material == METAL) return mirrored;
        float ratio = cosine > 0 ? 1 / 1.5f : 1.5f, rest = 1 - ratio * ratio * (1 - cosine * cosine);
        if (rest < 0 || random.next() < 0.05f) return mirrored;
        return way * ratio + normal * (ratio * cosine - std::copysign(std::sqrt(rest), cosine));
    }
};

struct Camera {
    Vec eye, right, up, forward;

    Ray ray(float x, float y) const {
        return {eye, (forward + right * ((x - WIDTH / 2.0f) / HEIGHT) - up * ((y - HEIGHT / 2.0f) / HEIGHT)).unit()};
    }
};

constexpr Camera CAMERA{{0, 4, 15}, {0.6f, 0, 0}, {0, 0.583f, -0.14f}, {0, -0.233f, -0.972f}};

inline Vec trace(Ray ray, const Sphere *spheres, int count, Random &random) {
    Vec filter{1, 1, 1};
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        const Sphere *nearest = nullptr;
        float distance = 1e9f;
        for (int i = 0; i < count; i++)
            if (spheres[i].hit(ray, distance)) nearest = &spheres[i];
        if (!nearest) return filter * (Vec{0.75f, 0.85f, 1} - Vec{0.25f, 0.15f, 0} * ray.way.y);
        Vec point = ray.origin + ray.way * distance;
        ray = {point, nearest->scatter(ray.way, (point - nearest->centre).unit(), random).unit()};
        filter = filter * nearest->colour;
    }
    return {};
}

// Red is the low byte.
inline uint32_t shade(int x, int y, Camera camera, const Sphere *spheres, int count) {
    Random random(y * WIDTH + x);
    Vec sum{};
    for (int i = 0; i < RAYS; i++) {
        float across = x + random.next(), down = y + random.next();
        sum = sum + trace(camera.ray(across, down), spheres, count, random);
    }
    auto level = [](float light) { return uint32_t(255 * std::sqrt(light / RAYS)); };
    return level(sum.x) | level(sum.y) << 8 | level(sum.z) << 16 | 0xff000000;
}

inline std::vector<Sphere> make_scene() {
    std::vector<Sphere> spheres = {{{0, -200, 0}, 200, {0.5f, 0.5f, 0.5f}, Sphere::MATTE},
                                   {{-3, 1.4f, 0}, 1.4f, {0.8f, 0.3f, 0.2f}, Sphere::MATTE},
                                   {{0, 1.4f, 1}, 1.4f, {1, 1, 1}, Sphere::GLASS},
                                   {{3, 1.4f, 0}, 1.4f, {0.8f, 0.7f, 0.5f}, Sphere::METAL}};
    Random random(1);
    for (int i = 0; spheres.size() < SPHERES; i++) {
        int row = i / 22, column = i % 22;
        Vec spot{column - 11 + 0.5f * random.next(), 200, row - 12 + 0.5f * random.next()};
        auto material = i % 11 == 3 ? Sphere::GLASS : i % 5 == 1 ? Sphere::METAL : Sphere::MATTE;
        Vec colour = material == Sphere::GLASS ? Vec{1, 1, 1} : Vec{random.next(), random.next(), random.next()};
        spheres.push_back({spheres[0].centre + spot.unit() * 200.22f, 0.22f, colour, material});
    }
    return spheres;
}

// Rounding may send a path elsewhere, so a few pixels may differ from the host's.
inline size_t count_wrong_pixels(const uint32_t *picture, const std::vector<Sphere> &spheres) {
    size_t checked = 0, differing = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i += 97, checked++) {
        uint32_t expected = shade(i % WIDTH, i / WIDTH, CAMERA, spheres.data(), SPHERES);
        bool differs = false;
        for (int shift = 0; shift < 32; shift += 8)
            differs |= std::abs(int(expected >> shift & 255) - int(picture[i] >> shift & 255)) > 2;
        differing += differs;
    }
    return differing > checked / 50 ? differing : 0;
}
