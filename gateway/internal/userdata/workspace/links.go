package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// ListLinks gives the link colours, with Active last.
func (*Service) ListLinks(context.Context, *api.NoArguments) (*api.LinkColorList, error) {
	return &api.LinkColorList{Colors: append(slices.Clone(api.LinkColors), api.ActiveLink)}, nil
}

// GetLink answers get_linked_symbol.
func (svc *Service) GetLink(_ context.Context, query *api.LinkQuery) (*api.Link, error) {
	s, err := svc.current()
	if err != nil {
		return nil, err
	}
	link := &api.Link{Symbol: s.Links[query.Color], Color: query.Color}
	if query.Color == api.ActiveLink {
		link.Symbol = s.Layout.Pane(s.Layout.ActivePane).Symbol
	}
	return link, nil
}

// SetLink answers set_linked_symbol.
func (svc *Service) SetLink(_ context.Context, request *api.LinkChange) (*api.LinkResult, error) {
	return change(svc, func(_ *store.Tx, s *state) (*api.LinkResult, error) {
		s.Links[request.Color] = request.Symbol
		return &api.LinkResult{Status: statusOK, Link: api.Link(*request), Panes: retarget(&s.Layout, request.Color,
			request.Symbol), Revision: s.revision}, nil
	})
}

// retarget returns the ids of the colour's panes.
func retarget(layout *api.Layout, color, symbol string) []string {
	ids := []string{}
	for i := range layout.Panes {
		if pane := &layout.Panes[i]; pane.Link == color {
			pane.Symbol, ids = symbol, append(ids, pane.ID)
		}
	}
	return ids
}

// show puts a resolved layout on screen, and gives its colours their symbols.
func (s *state) show(layout api.Layout) {
	s.Layout = layout
	for _, pane := range layout.Panes {
		if pane.Link != "" {
			s.Links[pane.Link] = pane.Symbol
		}
	}
}

// resolve gives all the panes of each colour in a new layout one symbol.
func (s *state) resolve(layout *api.Layout) error {
	for i, pane := range layout.Panes {
		if pane.Link == "" {
			continue
		}
		path := fmt.Sprintf("layout.panes[%d].symbol", i)
		switch symbols := s.candidates(layout, pane.Link); len(symbols) {
		case 0:
			return api.Errorf(api.InvalidArgument, "%s is required, as %s has no symbol yet", path, pane.Link).At(path)
		case 1:
			retarget(layout, pane.Link, symbols[0])
		default:
			return api.Errorf(api.InvalidArgument,
				"the panes linked to %s share one symbol, but are given %s; give them one, or change a link",
				pane.Link, strings.Join(symbols, " and ")).At(path)
		}
	}
	return nil
}

// candidates are the symbols that a new layout asks for a colour. A pane with a new symbol takes
// precedence, and then a pane that already had the colour.
func (s *state) candidates(layout *api.Layout, color string) []string {
	var changed, stayed, joined, remembered []string
	for _, pane := range layout.Panes {
		switch before := s.Layout.Pane(pane.ID); {
		case pane.Link != color || pane.Symbol == "":
		case before == nil || before.Symbol != pane.Symbol:
			changed = append(changed, pane.Symbol)
		case before.Link == color:
			stayed = append(stayed, pane.Symbol)
		default:
			joined = append(joined, pane.Symbol)
		}
	}
	if symbol, ok := s.Links[color]; ok {
		remembered = []string{symbol}
	}
	for _, symbols := range [][]string{changed, stayed, joined} {
		if symbols != nil {
			return api.DistinctSymbols(symbols)
		}
	}
	return remembered
}
