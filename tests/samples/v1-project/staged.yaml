scene: [wedge.obj, {file: fin.gltf, rotation: [0, 20, 0]}]
camera: {position: [0, 1, 4], look_at: [0.3, 0.5, 0], fov: 35}
environment: {color: [0.2, 0.3, 0.4]}
lights:
  - {type: sun, intensity: 2}
  - {type: spot, position: [1, 3, 2], intensity: 5}
  - {type: area, position: [-3, 2, 1], intensity: 4}
ground: true
materials: [{name: default, color: [0.9, 0.7, 0.3], roughness: 0.4}]
turntable: {frames: 12}
depth_of_field: true
motion_blur: true
passes: [albedo, depth]
frames: 1-3
resolution: [8, 6]
samples: 256
output: frames/staged.#.exr
checkpoint: {dir: saved}
