use super::Photometry;

/// Each plane's candelas are its number times ten, plus the number of the vertical angle.
fn file(goniometer: u32, vertical: &[i32], horizontal: &[i32]) -> String {
    let row = |values: &[i32]| values.iter().map(i32::to_string).collect::<Vec<_>>().join(" ");
    let plane = |number: i32| row(&(0..vertical.len() as i32).map(|at| 10 * number + at).collect::<Vec<_>>());
    let planes: Vec<_> = (1..=horizontal.len() as i32).map(plane).collect();
    let counts = format!("1 1000 1 {} {} {goniometer} 2 0 0 0", vertical.len(), horizontal.len());
    let head = "IESNA:LM-63-2002\n[MORE] aimed with TILT=5\nTILT=NONE";
    format!("{head}\n{counts}\n1 1 60\n{}\n{}\n{}\n", row(vertical), row(horizontal), planes.join("\n"))
}

fn first_candelas(text: &str) -> Vec<(i32, i32)> {
    Photometry::read(text).unwrap().planes.iter().map(|(angle, plane)| (*angle as i32, plane[0] as i32)).collect()
}

#[test]
fn symmetries_are_unfolded_to_a_whole_turn() {
    let around = |horizontal: &[i32]| first_candelas(&file(1, &[0, 90], horizontal));
    assert_eq!(around(&[0]), [(0, 10), (360, 10)]);
    assert_eq!(around(&[0, 90]), [(0, 10), (90, 20), (180, 10), (270, 20), (360, 10)]);
    assert_eq!(around(&[90, 180, 270]), [(0, 10), (90, 20), (180, 30), (270, 20), (360, 10)]);
    assert_eq!(around(&[0, 120, 240]), [(0, 10), (120, 20), (240, 30), (360, 10)]);
}

#[test]
fn types_a_and_b_face_sideways() {
    assert_eq!(first_candelas(&file(3, &[-90, 90], &[0, 30])), [(150, 20), (180, 10), (210, 20)]);
    let crossed = Photometry::read(&file(2, &[-20, 40], &[0, 30])).unwrap();
    assert_eq!(crossed.polar_angles, [60.0, 90.0, 120.0]);
    assert_eq!(crossed.planes, [(70.0, vec![20.0, 10.0, 20.0]), (130.0, vec![21.0, 11.0, 21.0])]);
}

#[test]
fn every_way_of_setting_a_file_out_reads_the_same() {
    let plain = file(3, &[-90, -45, 0], &[-30, 30]);
    for other in [
        plain.replace('\n', "\r\n") + "\x1a",
        plain.replace('\n', "\r"),
        plain.replace(' ', ", "),
        plain.replace(" -45", "-4.5E+01"),
        plain.replace("1 1000 1 3 2", "1 -1 0.5 3.0 2").replace("1 1 60", "4 0.5 60") + "END",
        plain.replace("TILT=NONE", "TILT = INCLUDE\n1\n2\n0 90\n1 0.9"),
        format!("\u{feff}{}", &plain[plain.find("TILT=NONE").unwrap()..]),
    ] {
        assert_eq!(Photometry::read(&other), Photometry::read(&plain), "{other}");
    }
    assert!(Photometry::read(&plain).is_ok());
}

#[test]
fn a_damaged_file_says_where() {
    let whole = file(1, &[0, 45, 90], &[0, 180]);
    for (text, cause) in [
        (whole.replace("TILT=NONE", ""), "it has no `TILT=` line"),
        (whole.replace("20 21 22", "20 21"), "it ends in its candelas"),
        (whole.replace("0 45 90", "0 90 45"), "its vertical angles do not rise"),
        (whole.replace("0 180", "0 nan"), "it has \"nan\" in its horizontal angles"),
        (whole.replace("1 3 2", "1 999999999 2"), "it ends in its vertical angles"),
        (file(4, &[0, 90], &[0]), "its photometric type is 4, and not 1, 2 or 3"),
        (file(1, &[0], &[0]), "its angles cover no solid angle"),
    ] {
        assert_eq!(Photometry::read(&text).unwrap_err().0, cause);
    }
    for end in 0..whole.len() - 3 {
        assert!(Photometry::read(&whole[..end]).is_err());
    }
}
