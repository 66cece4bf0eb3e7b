// A struct moves between a buffer's layout and a local's.
struct Particle { float3 position; float mass[2]; };
RWStructuredBuffer<Particle> particles : register(u0);
void move(inout Particle particle) { particle.position += particle.mass[1]; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  Particle particle = particles[id.x];
  move(particle);
  particles[id.x] = particle;
}
