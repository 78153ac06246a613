# Glass, gold and lacquer on plinths: one small frame, which takes seconds on a laptop's CPU.
scene: still.glb
camera: {position: [0.7, 1.9, 5.2], look_at: [0, 0.62, 0], fov: 23}
environment: {color: [0.25, 0.3, 0.38]}
lights:
  - {type: area, position: [-3.5, 4, 2.5], size: [3, 3], color: [1, 0.88, 0.72], intensity: 11}
  - {type: area, position: [4.5, 2.5, -0.5], size: [1.5, 3], color: [0.45, 0.75, 1], intensity: 8}
resolution: [640, 360]
samples: 32
output: [../output/still.exr, ../output/still.png]
