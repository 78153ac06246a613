//! How noisy a render is, from two of different seeds, so that it needs no reference.

const BLOCK: usize = 8;

/// A pixel's variance over the squared brightness of its block, averaged without the worst thousandth. Multiplied by
/// a render's time, it gives the time to equal noise. `None` for an image smaller than a block.
pub fn relative_variance(first: &[f64], second: &[f64], width: usize) -> Option<f64> {
    let (columns, rows) = (width / BLOCK, first.len() / width / BLOCK);
    let pixels_of = |block: usize| {
        let corner = (block / columns * width + block % columns) * BLOCK;
        (0..BLOCK * BLOCK).map(move |pixel| corner + pixel / BLOCK * width + pixel % BLOCK)
    };
    let level = |block| pixels_of(block).map(|at| first[at] + second[at]).sum::<f64>() / (2 * BLOCK * BLOCK) as f64;
    let levels: Vec<f64> = (0..columns * rows).map(level).collect();
    let mut sorted = levels.clone();
    sorted.sort_by(f64::total_cmp);
    let floor = (0.1 * sorted.get(sorted.len() / 2)?).powi(2);

    let variances = levels.iter().enumerate().flat_map(|(block, level)| {
        pixels_of(block).map(move |at| (first[at] - second[at]).powi(2) / 2.0 / (level * level + floor))
    });
    let mut variances: Vec<f64> = variances.collect();
    let kept = variances.len() * 999 / 1000;
    Some(variances.select_nth_unstable_by(kept, f64::total_cmp).0.iter().sum::<f64>() / kept as f64)
}

#[test]
fn noise_is_variance_over_squared_brightness_and_ignores_fireflies() {
    let (mut first, second) = (vec![9.0; 64 * 64], vec![11.0; 64 * 64]);
    first[100] = 40.0;
    let noise = relative_variance(&first, &second, 64).unwrap();
    assert!((noise - 2.0 / 101.0).abs() < 1e-4, "{noise}");
}
