// A path tracer: one work-item follows all the rays of one pixel.

enum { MATTE, METAL, GLASS, MAX_BOUNCES = 6 };

typedef struct {
    float4 shape;   // centre and radius
    float4 surface; // colour and material
} Sphere;

// Neighbouring spheres, which a ray skips together if it misses their bound.
typedef struct {
    float4 bound;
    int begin, end;
} Cluster;

typedef struct {
    global const Sphere *spheres;
    global const Cluster *clusters;
    int cluster_count;
} Scene;

typedef struct {
    float4 eye, right, up, forward;
} Camera;

#define SUN normalize((float3)(-0.75f, 0.5f, 0.35f))
#define NEAREST 1e-3f
#define GROUND (-1)
#define SKY (-2)

float uniform(uint *state) {
    uint bits = *state += 0x9e3779b9u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return (bits >> 8) * 0x1p-24f;
}

float3 any_direction(uint *state) {
    float z = 2 * uniform(state) - 1, angle = 2 * M_PI_F * uniform(state), r = sqrt(1 - z * z);
    return (float3)(r * native_cos(angle), r * native_sin(angle), z);
}

// Returns the first sphere on the ray, or GROUND or SKY, and the distance to it.
int first_hit(Scene scene, float3 from, float3 way, float *reach) {
    int hit = way.y < 0 ? GROUND : SKY;
    float best = way.y < 0 ? -from.y / way.y : MAXFLOAT;
    for (int c = 0; c < scene.cluster_count; c++) {
        Cluster cluster = scene.clusters[c];
        float3 to = cluster.bound.xyz - from;
        float along = dot(to, way), r = cluster.bound.w;
        if (dot(to, to) - along * along > r * r || along < -r || along - r > best) continue;
        for (int i = cluster.begin; i < cluster.end; i++) {
            float4 shape = scene.spheres[i].shape;
            to = shape.xyz - from;
            along = dot(to, way);
            float inside = shape.w * shape.w - dot(to, to) + along * along;
            if (inside <= 0) continue;
            float half_chord = sqrt(inside);
            float t = along - half_chord > NEAREST ? along - half_chord : along + half_chord;
            if (t > NEAREST && t < best) best = t, hit = i;
        }
    }
    *reach = best;
    return hit;
}

float3 sky(float3 way) {
    float3 air = mix((float3)(0.05f, 0.16f, 0.55f), (float3)(1.5f, 0.72f, 0.32f), native_exp(-9 * fmax(way.y, 0.0f)));
    return air + (float3)(9, 7, 5) * smoothstep(0.985f, 0.997f, dot(way, SUN));
}

float4 ground(float3 at) {
    bool dark = ((int)floor(at.x * 0.5f) ^ (int)floor(at.z * 0.5f)) & 1;
    return (float4)((float3)(dark ? 0.06f : 0.16f), MATTE);
}

// What reaches a surface from the sun, and from the sky in one random direction.
float3 daylight(Scene scene, float3 at, float3 normal, uint *random) {
    float3 to_sun = normalize(SUN + 0.04f * any_direction(random));
    float3 to_sky = normalize(1.001f * normal + any_direction(random));
    float3 light = 0.08f;
    float reach, facing = dot(normal, to_sun);
    if (facing > 0 && first_hit(scene, at, to_sun, &reach) == SKY) light += (float3)(2.3f, 1.8f, 1.25f) * facing;
    if (first_hit(scene, at, to_sky, &reach) == SKY) light += (float3)(0.12f, 0.18f, 0.3f);
    return light;
}

// Follows one ray, and returns the light that comes back along it.
float3 radiance(Scene scene, float3 from, float3 way, uint *random) {
    float3 light = 0, tint = 1;
    for (int bounce = 0; bounce < MAX_BOUNCES; bounce++) {
        float reach;
        int hit = first_hit(scene, from, way, &reach);
        if (hit == SKY) return light + tint * sky(way);

        float haze = 1 - native_exp(-reach * reach * 0.6e-4f);
        light += tint * haze * sky(way);
        tint *= 1 - haze;

        from += reach * way;
        float3 normal = hit == GROUND ? (float3)(0, 1, 0) : normalize(from - scene.spheres[hit].shape.xyz);
        float4 surface = hit == GROUND ? ground(from) : scene.spheres[hit].surface;
        bool leaving = dot(way, normal) > 0;
        if (leaving) normal = -normal;
        float facing = -dot(way, normal), ratio = leaving ? 1.5f : 1 / 1.5f;
        float refracted = 1 - ratio * ratio * (1 - facing * facing);
        float gleam = 0.05f + 0.95f * pown(1 - facing, 5);

        if (surface.w == GLASS && refracted >= 0 && uniform(random) > gleam) {
            tint *= surface.xyz;
            way = ratio * way + (ratio * facing - sqrt(refracted)) * normal;
            normal = -normal;
        } else {
            way += 2 * facing * normal;
        }
        from += NEAREST * normal;

        if (surface.w == METAL) tint *= mix(surface.xyz, 1, gleam);
        if (surface.w == MATTE) {
            light += tint * surface.xyz * (1 - gleam) * daylight(scene, from, normal, random);
            tint *= gleam;
            if (tint.y < 0.02f) break;
        }
    }
    return light;
}

float3 view(Camera camera, float2 pixel) {
    float2 size = (float2)(get_global_size(0), get_global_size(1)), at = (pixel - size / 2) / size.y;
    return normalize(camera.forward.xyz + at.x * camera.right.xyz - at.y * camera.up.xyz);
}

// `depths` lets the host check the picture: it holds how far the middle of each pixel sees.
kernel void render(global uchar4 *picture, global float *depths, global const Sphere *spheres,
                   global const Cluster *clusters, int cluster_count, Camera camera, int rays) {
    Scene scene = {spheres, clusters, cluster_count};
    int x = get_global_id(0), y = get_global_id(1), index = y * get_global_size(0) + x;
    uint random = index * 0x632be5abu;

    float3 sum = 0;
    for (int ray = 0; ray < rays; ray++) {
        float2 pixel = (float2)(x + uniform(&random), y + (ray + uniform(&random)) / rays);
        sum += radiance(scene, camera.eye.xyz, view(camera, pixel), &random);
    }
    float3 shown = sqrt(1 - native_exp(-1.3f * sum / rays));
    picture[index] = convert_uchar4_sat_rte((float4)(shown, 1) * 255);

    float reach;
    first_hit(scene, camera.eye.xyz, view(camera, (float2)(x, y) + 0.5f), &reach);
    depths[index] = reach;
}
