"""Check, and the programs that the extension needs."""

from desk import AWKWARD, BLUE, WORK, bpy, kit, main, ops, preferences, press, refusal_of, shown


def finding_with(words):
    (index,) = [index for index, finding in enumerate(shown().findings) if words in finding.name]
    return index


def selected_by(words):
    assert shown().findings[finding_with(words)].culprit
    press(ops.select, index=finding_with(words))
    return {it.name for it in bpy.context.selected_objects}


def toon(name):
    material, nodes = kit.material(name)
    nodes.emit(nodes("ShaderToRGB", nodes("BsdfDiffuse")))
    return material


def check_selects_the_objects_at_fault(folder):
    # One name starts with the other, and the material's has a control character.
    kit.mesh("cube").name = "a"
    caster = kit.assign(kit.mesh("cube"), name=f"a` {AWKWARD}")
    caster.cycles.is_caustics_caster = True
    material = toon("object `a`\tb")
    for name in ("Left", "Right"):
        kit.mesh("cube", material).name = name
    props = bpy.data.collections.new("Props")
    props.objects.link(prop := kit.mesh("cube", toon("Of a prop")))
    bpy.context.scene.collection.objects.unlink(prop)
    kit.add("Instancer", None, instance_type="COLLECTION", instance_collection=props)
    bpy.context.scene.render.use_stamp = True

    press(ops.check)
    assert shown().verdict == "DIFFERS"
    assert selected_by("shadow caustics") == {caster.name}
    bpy.ops.object.mode_set(mode="EDIT")
    assert selected_by("material `object `a`") == {"Left", "Right"}
    assert selected_by("Of a prop") == {"Instancer"}
    assert not shown().findings[finding_with("burns metadata")].culprit
    caster.name = "Renamed"
    assert "Check again" in refusal_of(ops.select, index=finding_with("shadow caustics"))
    assert [path.name for path in folder.iterdir()] == ["shot.blend"]


def check_tells_what_would_refuse_the_job(folder):
    material, nodes = kit.material()
    nodes.emit(nodes("TexImage", image=(image := kit.image("wood.png", 2, 2, lambda x, y: BLUE))))
    kit.mesh("cube", material).name = "Table"
    press(ops.check)
    assert (shown().verdict, len(shown().findings)) == ("CLEAN", 0)

    image.pixels[0] = 1
    bpy.context.scene.render.filepath = "//shot.blend/frames/"
    press(ops.check)
    assert shown().verdict == "REFUSED"
    assert selected_by("Save All Images") == {"Table"}
    finding_with(f"cannot be written in {folder}/shot.blend")
    assert "Save All Images" in refusal_of(ops.submit)

    image.reload()
    (folder / "wood.png").unlink()
    press(ops.check)
    assert shown().verdict == "REFUSED"
    assert selected_by(f"needs {folder}/wood.png") == {"Table"}
    assert not any("source.yaml" in finding.name for finding in shown().findings)


def scripts_run_only_if_they_run_in_blender(folder):
    # The viewport never evaluates this driver, so Blender has blocked nothing when the file is open.
    hidden = kit.assign(kit.mesh("cube"), hide_viewport=True)
    hidden.driver_add("location", 0).driver.expression = f"open({str(folder / 'ran')!r}, 'w').write('x')"
    bpy.ops.wm.save_mainfile()
    for trusted in (False, True):
        bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath, use_scripts=trusted)
        assert not bpy.app.autoexec_fail and not (folder / "ran").exists()
        press(ops.check)
        assert (folder / "ran").exists() == trusted
        assert len(bpy.data.scenes) == 1


def a_bad_state_is_refused_with_its_cure(folder):
    settings = bpy.context.scene.tilefarm
    settings.target = "SPOOL"
    assert "Choose the spool's folder" in refusal_of(ops.submit)
    settings.spool = "//unmounted"
    assert f"There is no folder {folder}/unmounted" in refusal_of(ops.submit)
    settings.target = "SLURM"
    assert "no sbatch" in refusal_of(ops.submit)
    settings.target = "LOCAL"
    bpy.context.scene.render.filepath = "//{blend_nmae}"
    assert "Mend the output path" in refusal_of(ops.submit)
    bpy.context.scene.render.filepath = "//"

    preferences().blender = bpy.data.filepath
    assert "is not a program. Choose Blender" in refusal_of(ops.submit)
    preferences().blender = ""
    (WORK / ".cargo").rename(WORK / ".local")
    assert ops.check() == ops.stop(task="check") == {"FINISHED"}
    (WORK / ".local").rename(WORK / "elsewhere")
    assert "tilefarm was not found" in refusal_of(ops.submit)
    (WORK / "elsewhere").rename(WORK / ".cargo")
    assert not list(folder.glob("tilefarm/*"))

    bpy.context.scene.camera = None
    assert "no camera" in refusal_of(ops.render_frame)
    bpy.ops.wm.read_homefile(use_empty=True)
    assert "Save the file first" in refusal_of(ops.submit)


main(
    check_selects_the_objects_at_fault,
    check_tells_what_would_refuse_the_job,
    scripts_run_only_if_they_run_in_blender,
    a_bad_state_is_refused_with_its_cure,
)
