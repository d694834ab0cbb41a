// One step of an odd-even sort of particles of 112 bytes, by their energy.
struct Particle {
  float energy;
  float state[24];
  short cell[4];
  char species[4];
};

extern "C" __global__ void swap_particles(int count, int phase, Particle *particles) {
  const int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x) + phase;
  if (i + 1 >= count || particles[i].energy <= particles[i + 1].energy) return;
  const Particle held = particles[i];
  particles[i] = particles[i + 1];
  particles[i + 1] = held;
}
