# Each scene is this glTF file and this job, with its own changes: to the file by JSON pointer, and to the job by key.
# In place of an accessor, `=SHAPE.ATTRIBUTE` names an array that files.rs makes, and `{rows: ...}` spells one out.
gltf:
  asset: {version: "2.0"}
  nodes:
    - {name: Ball, mesh: 0, translation: [-0.5, 0.62, 0], scale: [0.6, 0.6, 0.6]}
    - {name: Block, mesh: 1, translation: [0.8, 0.41, 0.3], rotation: [0, 0.28, 0, 0.96], scale: [0.4, 0.4, 0.4]}
    - {name: Floor, mesh: 2, rotation: [-0.70710678, 0, 0, 0.70710678], scale: [3, 3, 3]}
    - {name: Wall, mesh: 2, translation: [0, 0.6, -1.5], scale: [3, 1, 1]}
    - {name: Lamp, mesh: 3, translation: [0.3, 1.8, 0.4], rotation: [0.6, 0, 0, 0.8], scale: [0.5, 0.3, 1]}
    - {name: Camera, camera: 0, translation: [0, 1.4, 3.4], rotation: [-0.1, 0, 0, 0.99498744]}
  cameras: [{type: perspective, perspective: {yfov: 0.75, znear: 0.01}}]
  meshes:
    - primitives: [{material: 0, attributes: {POSITION: =ball.position, NORMAL: =ball.normal, TEXCOORD_0: =ball.uv}}]
    - primitives: [{material: 0, attributes: {POSITION: =cube.position, TEXCOORD_0: =cube.uv}}]
    - primitives: [{material: 1, attributes: {POSITION: =square.position, TEXCOORD_0: =square.uv}}]
    - primitives: [{material: 2, attributes: {POSITION: =square.position, TEXCOORD_0: =square.uv}}]
  materials:
    - {name: Subject, pbrMetallicRoughness: {baseColorFactor: [0.9, 0.5, 0.3, 1], metallicFactor: 0, roughnessFactor: 0.3}}
    - name: Paint
      pbrMetallicRoughness: {baseColorFactor: [0.6, 0.7, 0.6, 1], metallicFactor: 0}
      extensions: &matte {KHR_materials_specular: {specularFactor: 0}}
    - name: Glow
      emissiveFactor: [1, 0.9, 0.7]
      pbrMetallicRoughness: {metallicFactor: 0}
      extensions: {KHR_materials_specular: {specularFactor: 0}, KHR_materials_emissive_strength: {emissiveStrength: 12}}
  images: [{uri: pattern.png}, {uri: normal.png}, {uri: deep.png}]
  samplers: [{wrapS: 33071, wrapT: 33648}, {magFilter: 9728, wrapS: 33648, wrapT: 33071}]
  textures: [{source: 0}, {source: 1}, {source: 2, sampler: 0}, {source: 0, sampler: 1}]
job: {scene: scene.gltf, resolution: [32, 24], environment: {color: [0.1, 0.15, 0.25]}, max_bounces: 6}

scenes:
  # Sampling and the camera
  - {name: matte, gltf: {/materials/0/extensions: *matte}, job: {guiding: false, clipping: false}}
  - {name: plastic}
  - {name: emitters-only, job: {max_bounces: 0}}
  - {name: box-filter, job: {filter: box, max_bounces: 1, seed: 7}}
  - {name: gaussian-filter, job: {filter: gaussian}}
  - name: guided-room
    gltf:
      /nodes/4/rotation: [-0.70710678, 0, 0, 0.70710678]
      /nodes/6: {name: Room, mesh: 4, translation: [0, 1, 1], scale: [2.5, 1.1, 3]}
      /meshes/4/primitives/0: {material: 1, attributes: {POSITION: =cube.position}}
    job: {resolution: [96, 64]}
  - name: hall-of-mirrors
    gltf:
      /nodes/6: {name: Room, mesh: 4, translation: [0, 1, 1], scale: [2.5, 1.1, 3]}
      /meshes/4/primitives/0: {material: 0, attributes: {POSITION: =cube.position}}
      /materials/0/pbrMetallicRoughness: {roughnessFactor: 0}
      /materials/1: {pbrMetallicRoughness: {roughnessFactor: 0}}
    job: {max_bounces: 200, resolution: [16, 12]}
  - name: orthographic
    gltf: {/cameras/0: {type: orthographic, orthographic: {xmag: 2, ymag: 1.5, znear: 0, zfar: 100}}}
    job: {passes: [depth, motion]}
  - {name: round-lens, job: {depth_of_field: {focus: Block, f_stop: 0.2}}}
  - {name: bladed-lens, job: {depth_of_field: {focus: Block, f_stop: 0.2, blades: 5}}}

  # Materials
  - {name: rough-metal, gltf: {/materials/0/pbrMetallicRoughness/metallicFactor: 1}}
  - name: tinted-specular
    gltf:
      /materials/0/extensions:
        KHR_materials_specular: {specularFactor: 0.8, specularColorFactor: [2, 1, 0.2]}
        KHR_materials_ior: {ior: 1.9}
  - name: clear-glass
    gltf:
      /materials/0/pbrMetallicRoughness/roughnessFactor: 0
      /materials/0/extensions: &glass
        KHR_materials_transmission: {transmissionFactor: 1}
        KHR_materials_volume: {thicknessFactor: 1}
  - {name: frosted-glass, gltf: {/materials/0/extensions: *glass}}
  - name: absorbing-glass
    gltf:
      /materials/0/pbrMetallicRoughness: {metallicFactor: 0, roughnessFactor: 0.1}
      /materials/0/extensions: &tinted-glass
        KHR_materials_transmission: {transmissionFactor: 1}
        KHR_materials_volume: {thicknessFactor: 1, attenuationColor: [0.2, 0.8, 0.5], attenuationDistance: 0.7}
  - name: thin-glass
    gltf:
      /materials/0/pbrMetallicRoughness/roughnessFactor: 0
      /materials/0/extensions/KHR_materials_transmission: {transmissionFactor: 0.9}
  - {name: rough-thin-glass, gltf: {/materials/0/extensions/KHR_materials_transmission: {transmissionFactor: 0.9}}}
  - name: translucent
    gltf:
      /materials/0/extensions/KHR_materials_diffuse_transmission:
        {diffuseTransmissionFactor: 0.6, diffuseTransmissionColorFactor: [0.3, 0.9, 0.4]}
  - name: coats
    gltf:
      /materials/0/extensions/KHR_materials_clearcoat: {clearcoatFactor: 1, clearcoatRoughnessFactor: 0.2}
      /materials/1/extensions/KHR_materials_clearcoat: {clearcoatFactor: 0.7}
  - name: sheen
    gltf: {/materials/0/extensions/KHR_materials_sheen: {sheenColorFactor: [0.4, 0.6, 1], sheenRoughnessFactor: 0.5}}
  - name: iridescent
    gltf:
      /materials/0/pbrMetallicRoughness/metallicFactor: 0.5
      /materials/0/extensions/KHR_materials_iridescence:
        {iridescenceFactor: 1, iridescenceIor: 1.8, iridescenceTexture: {index: 1}, iridescenceThicknessTexture: {index: 0}}
  - name: brushed
    gltf:
      /materials/0/pbrMetallicRoughness/metallicFactor: 0.6
      /materials/0/extensions/KHR_materials_anisotropy: {anisotropyStrength: 0.8, anisotropyRotation: 0.5}
  - {name: unlit, gltf: {/materials/0/extensions/KHR_materials_unlit: {}}}

  # Textures
  - name: colour-and-normal-maps
    gltf: {/materials/0/pbrMetallicRoughness/baseColorTexture: {index: 0}, /materials/0/normalTexture: {index: 1}}
  - name: every-map
    gltf:
      /materials/0/pbrMetallicRoughness: {metallicFactor: 0.5, metallicRoughnessTexture: &map {index: 0}}
      /materials/0/extensions:
        KHR_materials_specular: {specularTexture: *map, specularColorTexture: *map}
        KHR_materials_transmission: {transmissionFactor: 0.5, transmissionTexture: *map}
        KHR_materials_diffuse_transmission:
          {diffuseTransmissionFactor: 0.5, diffuseTransmissionTexture: *map, diffuseTransmissionColorTexture: *map}
        KHR_materials_clearcoat:
          clearcoatFactor: 1
          clearcoatRoughnessFactor: 0.6
          clearcoatTexture: *map
          clearcoatRoughnessTexture: *map
          clearcoatNormalTexture: {index: 1, scale: 0.7}
        KHR_materials_sheen:
          {sheenColorFactor: [1, 1, 1], sheenRoughnessFactor: 1, sheenColorTexture: *map, sheenRoughnessTexture: *map}
        KHR_materials_anisotropy: {anisotropyStrength: 1, anisotropyTexture: *map}
  - name: wraps-and-vertex-colours
    gltf:
      /meshes/0/primitives/0/attributes/COLOR_0: =ball.colour
      /meshes/2/primitives/0/attributes/TEXCOORD_1: =square.other_uv
      /materials/1/pbrMetallicRoughness/baseColorTexture: {index: 2, texCoord: 1}
      /materials/0/pbrMetallicRoughness/baseColorTexture:
        index: 3
        extensions: {KHR_texture_transform: {offset: [-0.3, 0.2], rotation: 0.4, scale: [3, 2]}}
  - name: grey-textures
    gltf:
      /images: [{uri: grey.png}, {uri: grey-alpha.png}]
      /textures: [{source: 0}, {source: 1}]
      /materials/0/alphaMode: BLEND
      /materials/0/pbrMetallicRoughness: {baseColorTexture: {index: 1}, metallicRoughnessTexture: {index: 0}}
      /materials/1/pbrMetallicRoughness/baseColorTexture: {index: 0}
  - name: float-textures
    gltf:
      /images: [{uri: half.exr}, {uri: sky.hdr}]
      /textures: [{source: 0}, {source: 1}]
      /materials/0/emissiveFactor: [0.3, 0.3, 0.3]
      /materials/0/emissiveTexture: {index: 1}
      /materials/1/pbrMetallicRoughness/baseColorTexture: {index: 0}
      /materials/2/emissiveTexture: {index: 0}
      /materials/2/emissiveFactor: [1, 1, 20000]
  - name: udim-set
    gltf:
      /images/0/uri: tile.<UDIM>.tx
      /materials/1/pbrMetallicRoughness/baseColorTexture: &tiles
        index: 0
        extensions: {KHR_texture_transform: {offset: [-0.2, -1.2], scale: [2.4, 2.4]}}
      /materials/0/emissiveFactor: [1, 1, 1]
      /materials/0/emissiveTexture: *tiles
  - name: cutouts
    gltf:
      /materials/0/alphaMode: MASK
      /materials/0/pbrMetallicRoughness/baseColorTexture: {index: 0}
      /materials/2/alphaMode: BLEND
      /materials/2/pbrMetallicRoughness/baseColorFactor: [1, 1, 1, 0.6]

  # Lights
  - name: many-emitters
    gltf: {/materials/0/emissiveFactor: [1, 1, 1], /materials/0/emissiveTexture: {index: 0}, /materials/0/doubleSided: true}
  - {name: sky-map, job: {environment: {file: sky.hdr, rotation: 25}}}
  - name: punctual-lights
    gltf: {/materials/2/emissiveFactor: [0, 0, 0]}
    job:
      lights:
        - {type: sun, direction: [1, -2, -1]}
        - {type: point, position: [-1.5, 1, 1], color: [1, 0.2, 0.2]}
        - {type: spot, position: [1, 2, 2], intensity: 9, angle: 30}
  - name: sized-lights
    job:
      lights:
        - {type: sun, direction: [1, -2, -1], angular_diameter: 9}
        - {type: point, position: [-1.2, 0.2, 0.8], radius: 0.3, intensity: 0.2}
        - {type: spot, position: [1, 2, 2], intensity: 9, radius: 0.2}
        - {type: area, position: [-2, 1, 0], size: [1, 0.5], intensity: 4}

  - name: shown-lights
    gltf: {/materials/0/pbrMetallicRoughness: {roughnessFactor: 0.1}}
    job:
      lights:
        - {name: Sun, type: sun, direction: [0.3, -0.2, 2], angular_diameter: 12, shown: true, intensity: 0.2}
        - {type: point, position: [-1.3, 0.4, 0.8], radius: 0.2, intensity: 0.2, shown: true}
        - {type: spot, position: [1, 2, 2], intensity: 9, radius: 0.4, shown: true, hidden_from: shadow}
      light_groups: {name: sun, lights: Sun}

  # Light through things
  - name: sun-through-panes
    gltf:
      /materials/3:
        pbrMetallicRoughness: {baseColorFactor: [0.7, 0.9, 1, 1], metallicFactor: 0, roughnessFactor: 0}
        extensions: {KHR_materials_transmission: {transmissionFactor: 1}}
      /meshes/1/primitives/0/material: 3
      /nodes/1/scale: [1.6, 1.2, 1.2]
    job: {lights: {type: sun, direction: [1, -2, -1]}, max_bounces: 2, passes: [direct, denoising_albedo]}
  - name: nested-solids
    gltf:
      /materials/0/pbrMetallicRoughness: {metallicFactor: 0, roughnessFactor: 0}
      /materials/0/extensions: *glass
      /materials/3:
        name: Water
        pbrMetallicRoughness: {metallicFactor: 0, roughnessFactor: 0}
        extensions:
          KHR_materials_transmission: {transmissionFactor: 1}
          KHR_materials_ior: {ior: 1.33}
          KHR_materials_volume: {thicknessFactor: 1, attenuationColor: [0.3, 0.8, 0.9], attenuationDistance: 2}
      /meshes/4/primitives/0: {material: 3, attributes: {POSITION: =cube.position}}
      /nodes/1: {mesh: 1, translation: [1, 0.5, 0], scale: [0.5, 0.5, 0.5]}
      /nodes/6: {mesh: 4, translation: [-0.5, 0.25, 0], scale: [1, 0.5, 1]}
    job: {lights: {type: point, position: [0.3, 0.3, 0.5]}, materials: {name: Subject, priority: 1}, max_bounces: 12}
  - name: hidden-things
    job:
      objects:
        - {name: Ball, hidden_from: shadow}
        - {name: Block, hidden_from: [camera, diffuse]}
        - {name: Lamp, hidden_from: [camera, glossy]}
      environment: {color: [0.3, 0.3, 0.4], hidden_from: camera}
      clamp: 2
  - name: bounce-limits
    gltf:
      /materials/0/alphaMode: BLEND
      /materials/0/pbrMetallicRoughness/baseColorTexture: {index: 0}
      /materials/0/extensions/KHR_materials_diffuse_transmission: {diffuseTransmissionFactor: 0.4}
    job:
      bounces: {diffuse: 2, glossy: 1, transmission: 1, transparent: 2}
      transparent: true
      passes: [depth, cryptomatte_object]
  - name: glowing-coat
    gltf: {/materials/2/extensions/KHR_materials_clearcoat: {clearcoatFactor: 1}}
    job: {clipping: {near: 3.1, far: 4.6}}

  # Geometry and time
  - name: instances
    gltf:
      /materials/0/normalTexture: {index: 1}
      /nodes/4/scale: [-0.5, 0.3, 1]
      /nodes/0/scale: [0.3, 0.2, -0.25]
      /nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION:
        rows: [[0, 0, 0], [2.1, 0, 0], [-2.1, 1, 0], [0, 2.2, 1], [1, -2, -3]]
    job: {turntable: {frames: 12}, frames: 2}
  - name: camera-blur
    gltf:
      /animations/0:
        samplers: [{input: &second {rows: [[0], [1]]}, output: {rows: [[0, 1.4, 3.4], [1, 1.6, 3]]}}]
        channels: [{sampler: 0, target: {node: 5, path: translation}}]
    job: {fps: 2, motion_blur: true, depth_of_field: {focus: 3, f_stop: 0.3}}
  - name: object-blur
    gltf:
      /materials/0/extensions: *tinted-glass
      /materials/2/alphaMode: BLEND
      /materials/2/pbrMetallicRoughness/baseColorFactor: [1, 1, 1, 0.8]
      /extensions/KHR_lights_punctual/lights/0: {type: point, intensity: 2}
      /nodes/6: {extensions: {KHR_lights_punctual: {light: 0}}}
      /animations/0:
        samplers:
          - {input: *second, output: {rows: [[-1, 0.62, 0], [0, 0.9, 0.5]]}}
          - {input: *second, output: {rows: [[0, 0, 0, 1], [0, 0.8, 0, 0.6]]}}
          - {input: *second, output: {rows: [[-0.5, 1.8, 0.4], [1, 1.7, 0.4]]}}
          - {input: *second, output: {rows: [[-1, 1, 2], [1, 1, 2]]}}
        channels:
          - {sampler: 0, target: {node: 0, path: translation}}
          - {sampler: 1, target: {node: 1, path: rotation}}
          - {sampler: 2, target: {node: 4, path: translation}}
          - {sampler: 3, target: {node: 6, path: translation}}
    job: {fps: 2, motion_blur: {steps: 3}, passes: [motion, position]}
  - name: morph-target
    gltf:
      /meshes/0/primitives/0/targets: [{POSITION: =ball.bulge}]
      /animations/0:
        samplers: [{input: *second, output: {rows: [[0], [2]]}}]
        channels: [{sampler: 0, target: {node: 0, path: weights}}]
    job: {fps: 2, passes: [motion]}
  - name: deformation-blur
    gltf:
      /meshes/0/primitives/0/targets: [{POSITION: =ball.bulge, NORMAL: =ball.bulge}]
      /meshes/3/primitives/0/targets: [{POSITION: =square.bulge}]
      /nodes/4/scale: [-0.5, 0.3, 1]
      /animations/0:
        samplers:
          - {input: *second, output: {rows: [[0], [2]]}}
          - {input: *second, output: {rows: [[0, 0, 0, 1], [0, 0.8, 0, 0.6]]}}
        channels:
          - {sampler: 0, target: {node: 0, path: weights}}
          - {sampler: 1, target: {node: 0, path: rotation}}
          - {sampler: 0, target: {node: 4, path: weights}}
    job: {fps: 2, motion_blur: {shutter: 1}, passes: [motion, normal]}
  - {name: fast-spin, job: {turntable: {frames: 1}, motion_blur: {shutter: 3}}}
  - name: far-from-the-origin
    job: {scene: {file: scene.gltf, position: [500000.37, 100.21, 5400000.13], rotation: [0, 30, 0]}, passes: [position]}

  # Passes
  - name: all-passes
    gltf: {/materials/0/pbrMetallicRoughness/roughnessFactor: 0, /materials/0/extensions: *glass}
    job: {passes: all, noise_threshold: 0.05, cryptomatte_levels: 2}
  - name: light-groups
    job:
      lights: [{name: Key, type: point, position: [-1.5, 1, 1]}]
      light_groups: [{name: key, lights: [Key]}, {name: lamp, lights: [Lamp]}, {name: sky, environment: true}]
  - {name: holdout, job: {transparent: true, holdouts: [Block], passes: [albedo]}}
  - {name: clamp, job: {clamp: 0.2}}

  # Node graphs: the frames of an export
  - {name: graphs, job: {scene: gallery.tfscene, environment: null, motion_blur: false, frames: 1}}
  - name: graph-patterns
    job: {scene: gallery.tfscene, environment: null, motion_blur: false, frames: 2, guiding: false}
  - name: graph-lobes
    job: {scene: gallery.tfscene, environment: null, motion_blur: false, frames: 3, transparent: true, passes: [albedo, normal]}
  - {name: lamps, job: {scene: gallery.tfscene, environment: null, motion_blur: false, frames: 4, guiding: false}}
  - {name: panorama, job: {scene: gallery.tfscene, frames: 5, ground: {height: 0.1, size: 2}, guiding: false}}

  # Strands, volumes, skin and shadow catchers: the frames of another
  - name: strands
    job: {scene: effects.tfscene, environment: null, frames: 1, passes: [glossy_direct, glossy_indirect, diffuse_indirect, aovs, mist]}
  - {name: fog, job: {scene: effects.tfscene, environment: null, motion_blur: false, frames: 2}}
  - name: smoke
    job: {scene: effects.tfscene, environment: null, motion_blur: false, frames: 3, guiding: false, passes: [volume_direct, emission]}
  - {name: subsurface, job: {scene: effects.tfscene, environment: null, motion_blur: false, frames: 4, guiding: false}}
  - {name: catcher, job: {scene: effects.tfscene, environment: null, motion_blur: false, frames: 5, guiding: false}}
  - {name: ground-catcher, job: {ground: {shadow_catcher: true, height: 0.1}, transparent: true, passes: [shadow_catcher, diffuse_direct]}}

  # MaterialX, on a stage
  - {name: materialx, job: {scene: materialx.tfscene, motion_blur: false, frames: 1, guiding: false}}
