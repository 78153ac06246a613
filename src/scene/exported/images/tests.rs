use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Images;
use crate::export::{Arrays, Frame, Scalar};
use crate::scene::{Image, Notice, Shared, Texels};

/// One texel wide, from the bottom.
fn column(arrays: &mut Arrays, texels: &[[u8; 4]], alpha_mode: &str) -> Value {
    let values = arrays.add(texels, Scalar::U8, 4);
    let pixels = json!({"width": 1, "height": texels.len(), "values": values, "premultiplied": false});
    json!({"data": {"alpha_mode": alpha_mode}, "tiles": [{"number": 1001, "color_space": "srgb", "pixels": pixels}]})
}

fn load(images: &mut Images, record: Value, arrays: &Arrays, used: &[u32]) -> (Vec<Shared<Image>>, Vec<Notice>) {
    let (frame, mut notices) = (Frame::from_json(record, arrays.clone()).unwrap(), Vec::new());
    (images.load(&frame, &BTreeSet::from_iter(used.iter().copied()), &mut notices).unwrap(), notices)
}

fn texels(image: &Image) -> &Texels {
    &image.tiles()[0].texels
}

#[test]
fn each_alpha_mode_stores_what_cycles_filters() {
    let mut arrays = Arrays::default();
    let modes = ["STRAIGHT", "CHANNEL_PACKED", "NONE"];
    let records = modes.map(|mode| column(&mut arrays, &[[204, 102, 51, 153], [1, 2, 3, 255]], mode));
    let (images, _) = load(&mut Images::default(), json!({"images": records}), &arrays, &[0, 1, 2]);
    for (image, lower) in images.iter().zip([[122, 61, 30, 153], [204, 102, 51, 153], [204, 102, 51, 255]]) {
        assert_eq!(texels(image), &Texels::U8([[1, 2, 3, 255], lower].concat()));
    }
}

#[test]
fn an_image_is_decoded_once_and_only_if_it_is_read() {
    let (mut arrays, mut images) = (Arrays::default(), Images::default());
    let records = [10, 20].map(|red| column(&mut arrays, &[[red, 0, 0, 255]; 2], "STRAIGHT"));
    let (first, _) = load(&mut images, json!({"images": records}), &arrays, &[1]);
    // With no arrays, to decode either would be an error.
    let (second, _) = load(&mut images, json!({"images": [records[1], records[0]]}), &Arrays::default(), &[0]);
    assert!(std::ptr::eq(&*first[1], &*second[0]));
    assert_eq!([&first[0], &second[1]].map(|unread| unread.tiles()[0].size()), [[1, 1]; 2]);
}

#[test]
fn a_damaged_file_is_named_and_magenta() {
    let mut arrays = Arrays::default();
    let file = json!({"bytes": arrays.add(b"\x89PNG\r\n\x1a\n", Scalar::U8, 1), "extension": "png"});
    let record = json!({"name": "wood", "tiles": [{"number": 1001, "color_space": "srgb", "file": file}]});
    let (images, notices) = load(&mut Images::default(), json!({"images": [record]}), &arrays, &[0]);
    assert_eq!(texels(&images[0]), &Texels::U8(vec![255, 0, 255, 255]));
    let [Notice::Missing(message)] = &notices[..] else { panic!("{notices:?}") };
    assert!(message.starts_with("image `wood`: the image is damaged"), "{message}");
}

#[test]
fn simplify_halves_an_image_until_it_fits() {
    let mut arrays = Arrays::default();
    let stripes: Vec<_> = (0..400).map(|row| [row as u8 % 4 * 20, 0, 0, 255]).collect();
    let record = column(&mut arrays, &stripes, "STRAIGHT");
    let scene = json!({"render": {"use_simplify": true}, "cycles": {"texture_limit_render": "128"}});
    let frame = json!({"images": [record], "settings": {"scene": scene}});
    let (images, _) = load(&mut Images::default(), frame, &arrays, &[0]);
    assert_eq!(texels(&images[0]), &Texels::U8([30, 0, 0, 255].repeat(100)));
}
