package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Layout is a grid of charts.
type Layout struct {
	Columns    int    `json:"columns,omitempty" validate:"omitempty,min=1,max=4" details:"Default 2, or 1 for a single pane."`
	Panes      []Pane `json:"panes" validate:"min=1,max=12,dive" details:"The charts, row by row."`
	ActivePane string `json:"activePane,omitempty" validate:"max=40" jsonschema:"A pane ID." details:"Defaults to the first pane."`
}

// Pane is one chart.
type Pane struct {
	ID         string      `json:"id,omitempty" validate:"max=40"`
	Symbol     string      `json:"symbol,omitempty" validate:"max=128" details:"A linked pane without a symbol shows its link colour's symbol."`
	Timeframe  Timeframe   `json:"timeframe,omitzero" default:"\"1D\"" details:"The bar size, such as 5m, 1h, 1D or 1W."`
	Indicators OutputSpecs `json:"indicators,omitempty" validate:"max=8" jsonschema:"Output name to true or parameters: {\"rsi\":true,\"macd\":{\"fast\":8},\"slow\":{\"type\":\"ema\",\"length\":200}}. Each can also set source, symbol or timeframe." details:"At most 8."`
	Link       string      `json:"link,omitempty" validate:"max=32" jsonschema:"A link colour, or none."`
}

const noLink = "none"

// normalise checks a layout and fills in its defaults.
func (l *Layout) normalise(path string) *Error {
	l.Columns = cmp.Or(l.Columns, min(2, len(l.Panes)))
	for i := range l.Panes {
		pane, path := &l.Panes[i], fmt.Sprintf("%s.panes[%d]", path, i)
		for n := i + 1; pane.ID == ""; n++ {
			if id := fmt.Sprint("p", n); l.Pane(id) == nil {
				pane.ID = id
			}
		}
		if l.Pane(pane.ID) != pane {
			return Errorf(InvalidArgument, "%s.id is %q, which an earlier pane already "+
				"uses", path, pane.ID).At(path + ".id")
		}
		if err := pane.normalise(path); err != nil {
			return err
		}
	}
	l.ActivePane = cmp.Or(l.ActivePane, l.Panes[0].ID)
	if l.Pane(l.ActivePane) == nil {
		return Errorf(
			InvalidArgument,
			"%s.activePane is %q, but no pane has that id",
			path,
			l.ActivePane,
		).At(path + ".activePane")
	}
	if encoded, _ := json.Marshal(l); len(encoded) > MaxLayoutBytes { // it was read from JSON, so it encodes
		return Errorf(
			TooLarge,
			"the layout is %d bytes as JSON, above the limit of %d; use fewer panes or indicators",
			len(encoded),
			MaxLayoutBytes,
		).At(path)
	}
	return nil
}

// Pane finds a pane by its id, or returns nil.
func (l *Layout) Pane(id string) *Pane {
	if at := slices.IndexFunc(l.Panes, func(pane Pane) bool { return pane.ID == id }); at >= 0 {
		return &l.Panes[at]
	}
	return nil
}

func (p *Pane) normalise(path string) *Error {
	if err := checkID(p.ID, path+".id"); err != nil {
		return err
	}
	p.Link = cmp.Or(p.Link, noLink)
	if err := normaliseChoice(&p.Link, path+".link", append(slices.Clone(LinkColors), noLink)); err != nil {
		return err
	}
	if p.Link == noLink {
		p.Link = ""
	}
	if p.Link != "" && p.Symbol == "" {
		return nil
	}
	return normaliseSymbol(&p.Symbol, path+".symbol")
}

func checkID(id, path string) *Error {
	if id != "" && !plainID.MatchString(id) {
		return Errorf(InvalidArgument, "%s may have only ASCII letters, digits, _ . and -", path).At(path)
	}
	return nil
}

// CurrentLayout is the result of get_layout.
type CurrentLayout struct {
	Revision int64  `json:"revision"`
	Layout   Layout `json:"layout"`
}

// LayoutChange is the input of set_layout.
type LayoutChange struct {
	Layout   Layout   `json:"layout"`
	Revision *int64   `json:"revision,omitempty" jsonschema:"Fail if the workspace has changed since."`
	Commands []string `json:"commands,omitempty" validate:"max=20,dive,max=100" jsonschema:"Run once; see set_layout_commands."`
}

func (r *LayoutChange) check() *Error { return r.Layout.normalise("layout") }

// LayoutName names a saved layout.
type LayoutName struct {
	Name string `json:"name" validate:"required" details:"The layout's name, not a file path."`
}

var pathLike = regexp.MustCompile(`^[/.~]|\\|^[A-Za-z]:\S|/\.\./|(?i)\.layout$|/.*\.[A-Za-z]+$`)

func (r *LayoutName) check() *Error {
	const maxBytes = 60
	r.Name = strings.TrimSpace(r.Name)
	switch {
	case pathLike.MatchString(r.Name):
		return Errorf(
			InvalidArgument,
			"%q looks like a path, but layouts are kept by name in the gateway, never in files; "+
				"give a name such as Swing",
			Excerpt(r.Name),
		).At("name")
	case r.Name == "" || len(r.Name) > maxBytes || strings.ContainsFunc(r.Name, unicode.IsControl):
		return Errorf(InvalidArgument, "name must be one line of 1 to %d bytes", maxBytes).At("name")
	}
	return nil
}

// LayoutSaving is the input of save_layout.
type LayoutSaving struct {
	LayoutName
	Commands     []string `json:"commands,omitempty" validate:"max=20,dive,max=100" jsonschema:"See set_layout_commands."`
	KeepCommands bool     `json:"keepCommands,omitempty" details:"Keep the commands of the layout being replaced."`
	Encrypted    bool     `json:"encrypted,omitempty" jsonschema:"Must be false."`
	Delete       bool     `json:"delete,omitempty" jsonschema:"Delete the saved layout instead."`
}

func (r *LayoutSaving) check() *Error {
	switch {
	case r.Encrypted:
		return Errorf(
			Unsupported,
			"encrypted cannot be true: layouts are stored in the gateway's private database and contain no secrets; "+
				"remove it",
		).At("encrypted")
	case r.Delete && len(r.Commands) > 0:
		return Errorf(InvalidArgument, "give either commands or delete").At("commands")
	case r.KeepCommands && (r.Delete || len(r.Commands) > 0):
		return Errorf(InvalidArgument, "keepCommands cannot be combined with commands or delete").At("keepCommands")
	}
	return r.LayoutName.check()
}

// CommandsChange is the input of set_layout_commands.
type CommandsChange struct {
	LayoutName
	Commands []string `json:"commands" empty:"clears" validate:"required,max=20,dive,max=100" jsonschema:"[] removes them."`
}

// LayoutCommands are those of a saved layout.
type LayoutCommands struct {
	Status   string   `json:"status,omitempty" jsonschema:"OK, after a change."`
	Name     string   `json:"name"`
	Commands []string `json:"commands"`
}
