#!/bin/sh
# Writes tests/images: one small picture, as other programs store it. It needs oiiotool, maketx and Binomial's basisu.
set -eu
cd "$(dirname "$0")/../../tests"
mkdir -p images/tiff images/exr images/ktx2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# 24 by 40, which fills no whole number of tiles. Its quarters are red and green above, and blue and grey below.
oiiotool --create 24x40 4 \
    --fill:color=0.8,0.2,0.2,1 12x20+0+0 --fill:color=0.2,0.8,0.2,0.6 12x20+12+0 \
    --fill:color=0.2,0.2,0.8,1 12x20+0+20 --fill:color=0.4,0.4,0.4,0.2 12x20+12+20 -d float -o "$work/straight.exr"
tool() {
    name=$1
    shift
    oiiotool --nosoftwareattrib "$work/straight.exr" "$@" --eraseattrib '.*(Date|History|Software).*' -o "$name"
}
tool "$work/rgb.png" --ch R,G,B -d uint8
tool "$work/rgba.png" --attrib oiio:UnassociatedAlpha 1 -d uint8

tool images/tiff/strips.tif --ch R,G,B -d uint8 --compression lzw
tool images/tiff/planar-tiles.tif --ch R,G,B -d uint16 --tile 16 16 --planarconfig separate
tool images/tiff/extra-channel.tif --chnames R,G,B,mask -d uint8 --compression lzw
tool images/tiff/premultiplied.tif --premult -d uint16
tool images/tiff/big-float.tif --ch R,G,B --attrib tiff:bigtiff 1 --tile 16 16
tool images/tiff/jpeg.tif --ch R,G,B -d uint8 --compression jpeg:100
tool images/tiff/turned.tif --ch R,G,B --rotate270 --orientation 6 -d uint8
tool images/tiff/grey.tif --ch R -d uint8 --attrib oiio:BitsPerSample 4
tool "$work/rgb.exr" --ch R,G,B
maketx -d half --attrib tiff:half 1 --tile 16 16 --format tiff "$work/rgb.exr" -o images/tiff/half.tx

maketx -d half --tile 16 16 --format exr "$work/rgb.exr" -o images/exr/mip-mapped.tx
tool images/exr/dwaa.exr --ch R,G,B -d half --compression dwaa:1
tool images/exr/premultiplied.exr --premult

(
    cd "$work"
    basisu -ktx2 -q 255 -mipmap rgba.png -output_file etc1s.ktx2
    basisu -ktx2 -uastc rgba.png -output_file uastc.ktx2
    basisu -ktx2 -uastc -ktx2_no_zstandard -linear rgb.png -output_file linear.ktx2
) >/dev/null
cp "$work"/*.ktx2 images/ktx2
