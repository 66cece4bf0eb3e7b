// Loops with constant bounds: a sum, a break, a continue, a discard, a float counter, a nest, and
// counts of the iterations.
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Weights { vec4 w[64]; float limit; } u;

void main() {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 50; i++) sum += texture(image, uv + float(i + 1)) * u.w[i];
    for (int i = 0; i < 50; i++) {
        sum += float(i / 2) > uv.y ? u.w[i] : vec4(0.25);
        if (sum.x > u.limit) break;
    }
    for (int i = 60; i > 0; i -= 2) {
        if (u.w[i].y < uv.x) continue;
        sum.xy = sum.yx + u.w[i].xy;
    }
    for (int i = 0; i < 50; i++) {
        if (u.w[i].x > uv.x + 1e4) discard;
    }
    float a = uv.x, b = uv.y;
    for (float t = 0.0; t < 40.0; t += 1.0) {
        for (int j = 0; j < 30; j++) {
            float old = a;
            a = b;
            b = fract(old + t * u.w[j].z);
        }
    }
    int steps = 0, taps = 1;
    for (int i = 0; i < 50; i++) {
        sum += texture(image, sum.xy * float(taps));
        if (sum.z > u.limit) break;
        steps++;
        taps++;
    }
    colour = sum + vec4(a, b, float(steps), float(taps));
}
