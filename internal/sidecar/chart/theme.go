package chart

import "image/color"

type theme struct {
	background, grid, border, text, quiet, warning, up, down color.NRGBA
	// lines are given to indicators in turn. None is like a candle's colour.
	lines []color.NRGBA
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

// faded gives a colour an opacity, in percent.
func faded(colour color.NRGBA, opacity int) color.NRGBA {
	colour.A = uint8(opacity * 0xff / 100)
	return colour
}

var themes = map[string]*theme{
	"dark": {
		background: rgb(0x131722), grid: rgb(0x1f2431), border: rgb(0x363c4e), text: rgb(0xd8dce6),
		quiet:   rgb(0x959cad),
		warning: rgb(0xffb74d), up: rgb(0x26a69a), down: rgb(0xef5350),
		lines: []color.NRGBA{
			rgb(0x5b9cf6), rgb(0xff9800), rgb(0xba86f5), rgb(0x4dd0e1), rgb(0xf48fb1), rgb(0xc0ca33), rgb(0xbcaaa4),
			rgb(0xe0e0e0),
		},
	},
	"light": {
		background: rgb(0xffffff), grid: rgb(0xeef0f4), border: rgb(0xc9cdd8), text: rgb(0x131722),
		quiet:   rgb(0x5d6473),
		warning: rgb(0xb45309), up: rgb(0x089981), down: rgb(0xf23645),
		lines: []color.NRGBA{
			rgb(0x2962ff), rgb(0xe66a00), rgb(0x8e24aa), rgb(0x0288a8), rgb(0xc2185b), rgb(0x827717), rgb(0x6d4c41),
			rgb(0x37474f),
		},
	},
}

func (t *theme) side(rising bool) color.NRGBA {
	if rising {
		return t.up
	}
	return t.down
}

// inkOn is the colour of text that can be read on a ground.
func inkOn(ground color.NRGBA) color.NRGBA {
	if gray, _ := color.GrayModel.Convert(ground).(color.Gray); gray.Y > 145 {
		return rgb(0x131722)
	}
	return rgb(0xffffff)
}
