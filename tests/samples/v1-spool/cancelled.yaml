scene: /tmp/show/wedge.obj
resolution: [8, 6]
samples: 2
output: /tmp/show/frames/cancelled.exr
