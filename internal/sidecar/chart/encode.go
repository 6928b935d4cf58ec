package chart

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"slices"
)

// encode writes the picture with a palette, which is both smaller and quicker than full colour.
func encode(picture *image.RGBA) ([]byte, error) {
	var file bytes.Buffer
	err := png.Encode(&file, withPalette(picture))
	return file.Bytes(), err
}

// shade gathers the colours that agree in the top five bits of each channel.
type shade struct {
	// colour is that of the longest run, so that flat areas stay exact.
	colour  color.RGBA
	longest int
	weight  int
	index   uint8
}

func shadeOf(c color.RGBA) int { return int(c.R>>3)<<10 | int(c.G>>3)<<5 | int(c.B>>3) }

// withPalette keeps the 256 shades that cover most, and gives the rest, which smooth edges, the nearest of those.
func withPalette(picture *image.RGBA) *image.Paletted {
	shades := new([1 << 15]*shade)
	var used []*shade
	eachRun(picture, func(_, length int, c color.RGBA) {
		s := shades[shadeOf(c)]
		if s == nil {
			s = new(shade)
			shades[shadeOf(c)], used = s, append(used, s)
		}
		s.weight += length * min(length, 8)
		if length > s.longest { // a small solid mark outweighs scattered edges
			s.colour, s.longest = c, length
		}
	})
	slices.SortStableFunc(used, func(a, b *shade) int { return cmp.Compare(b.weight, a.weight) })
	var palette color.Palette
	for _, s := range used {
		if len(palette) < 256 {
			s.index, palette = uint8(len(palette)), append(palette, s.colour)
		} else {
			s.index = uint8(palette.Index(s.colour))
		}
	}
	reduced := image.NewPaletted(picture.Rect, palette)
	eachRun(picture, func(start, length int, c color.RGBA) {
		if index := shades[shadeOf(c)].index; index != 0 { // the background is there already
			run := reduced.Pix[start : start+length]
			for i := range run {
				run[i] = index
			}
		}
	})
	return reduced
}

// eachRun visits each stretch of equal pixels, in reading order.
func eachRun(picture *image.RGBA, visit func(start, length int, c color.RGBA)) {
	for pix, start := picture.Pix, 0; start < len(pix); {
		first, end := binary.LittleEndian.Uint32(pix[start:]), start+4
		for twice := uint64(first)<<32 | uint64(first); end+16 <= len(pix); end += 16 {
			if four := pix[end : end+16]; binary.LittleEndian.Uint64(four) != twice ||
				binary.LittleEndian.Uint64(four[8:]) != twice {
				break
			}
		}
		for end < len(pix) && binary.LittleEndian.Uint32(pix[end:]) == first {
			end += 4
		}
		visit(start/4, (end-start)/4, color.RGBA{pix[start], pix[start+1], pix[start+2], 0xff})
		start = end
	}
}
