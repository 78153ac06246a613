# A two-second loop: a glass ball in golden gimbals, over 4,000 instanced pillars. Meant for a GPU; on a CPU, try
#   tilefarm render jobs/ripple.yaml --resolution 320x180 --samples 16
scene: ripple.glb
camera: {position: [1.0, 1.9, 5.6], look_at: [0, 0.78, 0], fov: 27}
environment: {color: [0.004, 0.006, 0.014]}
lights:
  - {type: area, position: [-3.3, 2.3, 0.9], look_at: [0, 0.4, 0.6], size: [1.8, 1.2], color: [1, 0.36, 0.08], intensity: 26}
  - {type: area, position: [3.9, 2.3, -0.4], look_at: [0, 0.4, 0.4], size: [1.8, 1.2], color: [0.04, 0.5, 1], intensity: 26}
  - {type: area, position: [0, 3.4, 0.4], look_at: [0, 0, 0], size: 1.1, color: [1, 0.93, 0.85], intensity: 9}
frames: 1-48
resolution: [1280, 720]
samples: 512
max_bounces: 12
output: [../output/ripple/ripple.####.exr, ../output/ripple/ripple.####.png]
