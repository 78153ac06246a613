scene: wedge.obj
frames: 1-3
resolution: [8, 6]
samples: 1
environment: {color: [0, 0, 0]}
output: black.#.exr
