// Early returns, from a loop and from nested guards, in functions that are inlined.
#version 450
layout(location = 0) in vec4 position;
layout(binding = 0) uniform Spheres { vec4 at[40]; } spheres;

float march(vec3 from) {
    float travelled = 0.0;
    for (int i = 0; i < 40; i++) {
        float gap = distance(from, spheres.at[i].xyz) - spheres.at[i].w;
        if (gap < 0.1) return travelled;
        travelled += gap;
    }
    return -1.0;
}

float shade(float depth) {
    if (depth > 0.5) {
        if (position.w < 0.1) return 0.5;
        depth = march(position.zyx);
    }
    return depth * march(position.yxz);
}

void main() {
    float nearest = 1e3;
    int found = -1;
    for (int i = 0; i < 40; i++) {
        if (spheres.at[i].w < position.w) {
            found = i;
            break;
        }
        nearest = min(nearest, spheres.at[i].x);
    }
    gl_Position = vec4(shade(march(position.xyz)), nearest, float(found), 1.0);
}
