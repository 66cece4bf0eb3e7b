// Typed buffers in a struct.
Buffer<float4> source : register(t0);
RWBuffer<float4> result : register(u1);
struct Job { Buffer<float4> from; RWBuffer<float4> to; };
void run(Job job, uint i) { job.to[i] = job.from[i]; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  Job job = { source, result };
  run(job, id.x);
}
