// Turns a texture onto a surface, and adds a level from a table whose handle lies in a struct.
struct Tables {
    int count;
    cudaTextureObject_t levels;
};

__global__ void rotate(cudaTextureObject_t from, cudaSurfaceObject_t to, Tables tables, float cosine, float sine) {
    int x = threadIdx.x, y = threadIdx.y;
    float4 texel = tex2D<float4>(from, x * cosine - y * sine, x * sine + y * cosine);
    surf2Dwrite(texel.x + texel.w + tex1Dfetch<int>(tables.levels, x + tables.count), to, 4 * x, y);
}
