package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// DrawingKind is a drawing's shape.
type DrawingKind string

// The kinds.
const (
	LevelDrawing     DrawingKind = "level"     // across the chart at Price
	TrendLineDrawing DrawingKind = "trendLine" // from (Time, Price) to (Time2, Price2)
	BoxDrawing       DrawingKind = "box"       // with those two corners
	TextDrawing      DrawingKind = "text"      // at (Time, Price)
)

// Shape is a drawing without its symbol. Once checked, its times are RFC 3339 in UTC and its colour is #rrggbb.
type Shape struct {
	ID     string      `json:"id,omitempty" validate:"max=40" jsonschema:"An existing ID replaces that drawing." details:"By default a new ID is generated."`
	Kind   DrawingKind `json:"kind" validate:"required,oneof=level trendLine box text"`
	Price  *Decimal    `json:"price,omitempty"`
	Time   *Moment     `json:"time,omitempty" jsonschema:"UTC date or ISO time."`
	Price2 *Decimal    `json:"price2,omitempty"`
	Time2  *Moment     `json:"time2,omitempty"`
	Text   string      `json:"text,omitempty" validate:"max=200"`
	Color  string      `json:"color,omitempty" validate:"max=32" jsonschema:"#rrggbb or a link colour." details:"Default Blue."`
}

// Drawing is a shape on every chart of a symbol, whatever the symbol's letter case.
type Drawing struct {
	Symbol string `json:"symbol"`
	Shape
}

// linkColorHex are the link colours in shades that can be read on dark and on light.
var linkColorHex = map[string]string{
	"blue": "#3b82f6", "green": "#16a34a", "red": "#ef4444", "cyan": "#0891b2", "magenta": "#d946ef",
	"yellow": "#ca8a04", "orange": "#f97316", "purple": "#8b5cf6", "chocolate": "#d2691e",
}

var hexColor = regexp.MustCompile(`^#[0-9a-f]{6}$`)

func (s *Shape) normalise(path string) *Error {
	twoPoints := s.Kind == TrendLineDrawing || s.Kind == BoxDrawing
	for _, field := range []struct {
		name          string
		given, needed bool
	}{
		{"price", s.Price != nil, true},
		{"time", normaliseMoment(&s.Time), s.Kind != LevelDrawing},
		{"price2", s.Price2 != nil, twoPoints},
		{"time2", normaliseMoment(&s.Time2), twoPoints},
	} {
		if at := path + "." + field.name; field.needed && !field.given {
			return Errorf(InvalidArgument, "%s is required for the kind %s", at, s.Kind).At(at)
		} else if field.given && !field.needed {
			return Errorf(InvalidArgument, "%s does not apply to the kind %s; remove it", at, s.Kind).At(at)
		}
	}
	color := strings.ToLower(cmp.Or(s.Color, "blue"))
	s.Text, color = strings.TrimSpace(s.Text), cmp.Or(linkColorHex[color], color)
	switch {
	case !hexColor.MatchString(color):
		return Errorf(
			InvalidArgument,
			"%s.color must be #rrggbb or one of: %s; not %q",
			path,
			strings.Join(LinkColors, ", "),
			s.Color,
		).At(path + ".color")
	case s.Kind == TextDrawing && s.Text == "", strings.ContainsFunc(s.Text, unicode.IsControl):
		return Errorf(InvalidArgument, "%s.text must be one line of text", path).At(path + ".text")
	case twoPoints && s.Time.First() == s.Time2.First():
		return Errorf(InvalidArgument, "%s.time2 must differ from time", path).At(path + ".time2")
	}
	s.Color = color
	return checkID(s.ID, path+".id")
}

// normaliseMoment writes a time in one form, and reports whether there is one.
func normaliseMoment(moment **Moment) bool {
	if *moment == nil || (*moment).IsZero() {
		*moment = nil
		return false
	}
	**moment = MomentAt(time.Unix((*moment).First(), 0))
	return true
}

// DrawingChange is the input of draw_on_chart.
type DrawingChange struct {
	Symbol string   `json:"symbol" validate:"required,max=128"`
	Add    []Shape  `json:"add,omitempty" validate:"max=100,dive"`
	Remove []string `json:"remove,omitempty" validate:"max=100,dive,max=40" jsonschema:"Drawing IDs."`
}

func (r *DrawingChange) check() *Error {
	if len(r.Add)+len(r.Remove) == 0 {
		return Errorf(InvalidArgument, "give drawings in add, or ids in remove").At("add")
	}
	ids := map[string]bool{}
	for i := range r.Add {
		shape, path := &r.Add[i], fmt.Sprintf("add[%d]", i)
		if err := shape.normalise(path); err != nil {
			return err
		}
		if ids[shape.ID] {
			return Errorf(InvalidArgument, "%s.id is %q, which an earlier drawing already "+
				"uses", path, shape.ID).At(path + ".id")
		}
		ids[shape.ID] = shape.ID != ""
	}
	return normaliseSymbol(&r.Symbol, "symbol")
}

// DrawingResult is the result of draw_on_chart.
type DrawingResult struct {
	Status    string    `json:"status" jsonschema:"Always OK. A failure returns an error and changes nothing."`
	Revision  int64     `json:"revision"`
	Added     []string  `json:"added" jsonschema:"The IDs of the added drawings, in request order."`
	Charts    int       `json:"charts" jsonschema:"The number of panes that show the symbol."`
	Drawings  []Drawing `json:"drawings" jsonschema:"The symbol's drawings, oldest first."`
	Truncated string    `json:"truncated,omitempty" jsonschema:"Present if drawings was truncated. Explains how to get the rest."`
}
