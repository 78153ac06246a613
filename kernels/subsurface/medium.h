// The medium that gives a thick slab a wanted colour.
// Wrenninge, Villemin and Hery, "Path Traced Subsurface Scattering using Anisotropic Phase Functions and
// Non-Exponential Free Flights", 2017. The numbers are their fit.
#pragma once
#include "shader/safe_maths.h"

// Polynomials of the anisotropy, from the highest power down.
TABLE float ALBEDO_FIT[6][8] = {
    {7.21067002658f, -23.6264803333f, 32.0234874259f, -22.8215585862f, 9.19393289202f, -1.79904629312f, -1.28451056436f,
     1.8260523782f},
    {559.009054474f, -1935.41424244f, 2731.71560286f, -2018.09288505f, 841.576016723f, -201.847017512f, 31.1491581433f,
     0.0f},
    {-12.7181042538f, 38.5402837518f, -46.8802913581f, 28.8643230661f, -8.83963712726f, 1.05258115941f,
     -0.394704063468f, 1.09686102424f},
    {15.8478295021f, -58.5106008578f, 82.065982243f, -55.2984010333f, 17.8896899217f, -2.15139309747f, 0.360146581622f,
     0.496310210422f},
    {1303.5318055f, -4763.54467887f, 7116.60171912f, -5576.68528998f, 2448.8834203f, -594.356773233f, 76.7316253952f,
     0.0f},
    {-87.4370473567f, 302.85712436f, -403.613804597f, 259.082868209f, -79.2191708682f, 9.18494908356f, -2.51814844609f,
     2.40602999408f},
};

// The chance of surviving one collision.
OUTLINED Vec3 single_scattering_albedo(Vec3 colour, float anisotropy) {
    float fit[6] = {};
    for (u32 row = 0; row < 6; ++row) {
        for (u32 power = 0; power < 8; ++power) fit[row] = fmaf(fit[row], anisotropy, load(&ALBEDO_FIT[row][power]));
    }
    const float dark_rate = fmaf(0.127355959438f, exponential(fit[1]), 4.98511194385f);
    const float bright_rate = fmaf(0.00310603949088f, exponential(fit[4]), 4.23190299701f);
    return each(colour, [&](float albedo) {
        const float dark = fit[0] * safe_power(angle_of(dark_rate * albedo, 1.0f), fit[2]);
        const float bright = fit[3] * safe_power(angle_of(bright_rate * albedo, 1.0f), fit[5]);
        return clamp(mix(dark, bright, square_root(square_root(albedo))), 0.0f, 0.999999f);
    });
}
