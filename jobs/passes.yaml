# A frame of ripple.yaml with every layer that a compositor could ask for. docs/passes.md describes them.
scene: ripple.glb
camera: {position: [1.0, 1.3, 5.6], look_at: [0, 0.85, 0], fov: 25}
environment: {color: [0.04, 0.06, 0.14]}
lights:
  - {type: area, position: [-3.3, 2.3, 0.9], look_at: [0, 0.4, 0.6], size: [1.8, 1.2], color: [1, 0.36, 0.08], intensity: 26}
  - {type: area, position: [3.9, 2.3, -0.4], look_at: [0, 0.4, 0.4], size: [1.8, 1.2], color: [0.04, 0.5, 1], intensity: 26}
  - {type: spot, position: [0, 3.4, 1.5], angle: 70, radius: 0.25, color: [1, 0.93, 0.85], intensity: 12}
frames: 7
resolution: [640, 360]
samples: 96
max_bounces: 12
motion_blur: true
passes: all
light_groups:
  - {name: warm, lights: lights.0}
  - {name: cool, lights: lights.1}
  - {name: sky, environment: true}
transparent: true
holdouts: Hoop 0.72
clamp: 20
output: [../output/passes.exr, ../output/passes.png]
