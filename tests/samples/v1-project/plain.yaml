scene: fin.gltf
resolution: [8, 6]
samples: 4
output: frames/plain.exr
