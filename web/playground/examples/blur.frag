#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform Settings { vec2 texel; float sigma, exposure; int radius; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float gauss(float x) { return exp(-x * x / (2.0 * sigma * sigma)); }

void main() {
  vec3 sum = vec3(0.0);
  float total = 0.0;
  for (int y = -radius; y <= radius; y++) {
    [[unroll]] for (int x = -1; x <= 1; x++) {
      float weight = gauss(float(x)) * gauss(float(y));
      sum += weight * textureLod(scene, uv + vec2(x, y) * texel, 0.0).rgb;
      total += weight;
    }
  }
  vec3 light = sum / total * exp2(exposure);
  for (int c = 0; c < 3; c++) colour[c] = light[c] / (light[c] + 1.0);
  colour.a = 1.0;
}
