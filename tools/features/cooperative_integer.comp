#version 450
// Products of cooperative matrices of signed and of unsigned bytes, which lie in a buffer of words.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 32) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[65536]; };
layout(set = 0, binding = 1) buffer OutputU { uint outU[65536]; };
layout(set = 0, binding = 2) buffer OutputF { float outF[65536]; };

#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, 8, 8, use>
#define PRODUCT(factor, total, at) { \
    MATRIX(factor, gl_MatrixUseA) a; \
    MATRIX(factor, gl_MatrixUseB) b; \
    coopMatLoad(a, src, 0, 2, gl_CooperativeMatrixLayoutColumnMajor); \
    coopMatLoad(b, src, 64, 4, gl_CooperativeMatrixLayoutRowMajor); \
    MATRIX(total, gl_MatrixUseAccumulator) sum = MATRIX(total, gl_MatrixUseAccumulator)(7); \
    coopMatStore(coopMatMulAdd(a, b, sum), outU, at, 8, gl_CooperativeMatrixLayoutRowMajor); \
}

void main() {
    PRODUCT(int8_t, int, 0)
    PRODUCT(uint8_t, uint, 64)
}
