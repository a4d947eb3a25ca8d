// 488 spheres, 1200x800 pixels, 8x8 work-groups, up to three bounces.
//! buffer spheres f32 3904 random
//! buffer out f32 3840000 zero
//! launch render 1200x800 8x8 1 spheres out i32:488
//! check out 2e-2 0.02
typedef struct {
    float4 place, colour;
} Sphere;

float3 centre(global const Sphere *s) { return s->place.xyz * (float3)(16, 10, 8) + (float3)(-8, -5, 8); }

kernel void render(global const Sphere *spheres, global float4 *out, int count) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 origin = 0, dir = normalize((float3)((x - 600) / 800.0f, (y - 400) / 800.0f, 1)), tint = 1;
    for (int bounce = 0; bounce < 3; bounce++) {
        float nearest = INFINITY;
        int hit = -1;
        for (int i = 0; i < count; i++) {
            float3 to = centre(&spheres[i]) - origin;
            float r = 0.15f + 0.25f * spheres[i].place.w, along = dot(to, dir),
                  gap = along * along - dot(to, to) + r * r;
            if (gap > 0) {
                float t = along - sqrt(gap);
                if (t > 0.01f && t < nearest) nearest = t, hit = i;
            }
        }
        if (hit < 0) break;
        origin += nearest * dir;
        float3 normal = normalize(origin - centre(&spheres[hit]));
        dir -= 2 * dot(dir, normal) * normal;
        tint *= spheres[hit].colour.xyz;
    }
    out[y * get_global_size(0) + x] = (float4)(tint * mix(0.4f, 1.0f, 0.5f + 0.5f * dir.y), 1);
}
