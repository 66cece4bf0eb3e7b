#version 450
// Products of cooperative matrices in both layouts, through shared arrays of other types. Every
// subgroup computes the same, so the result does not depend on their size.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 32) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[65536]; };
layout(set = 0, binding = 1) buffer OutputU { uint outU[65536]; };
layout(set = 0, binding = 2) buffer OutputF { float outF[65536]; };

layout(constant_id = 0) const uint SIDE = 8;
shared f16vec2 left[SIDE * SIDE];
shared uint right[SIDE * SIDE];

vec2 pair(uint i) { return vec2(src[i] % 17, src[i] % 23) / 4.0 - 2.0; }

void main() {
    for (uint i = gl_LocalInvocationIndex; i < SIDE * SIDE; i += 32) {
        left[i] = f16vec2(pair(i));
        right[i] = packHalf2x16(pair(i + 1000));
    }
    barrier();
    coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>(0.5);
    for (uint k = 0; k < 2; k++) {
        coopMatLoad(a, left, k * SIDE / 2, SIDE, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, right, k * SIDE / 2, SIDE, gl_CooperativeMatrixLayoutColumnMajor);
        sum = coopMatMulAdd(a, b, sum);
    }
    coopMatStore(sum * 3.0 - sum, outF, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    for (int i = 0; i < sum.length(); i++) sum[i] = max(sum[i], 0.0);
    coopMatStore(sum, outF, 1024, SIDE + 4, gl_CooperativeMatrixLayoutColumnMajor);
}
