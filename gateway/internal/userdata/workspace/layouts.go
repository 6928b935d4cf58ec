package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/compute"
)

// savedLayout is a named layout.
type savedLayout struct {
	Name     string     `json:"name"`
	Layout   api.Layout `json:"layout"`
	Commands []string   `json:"commands"`
}

func keyOf(name string) string { return strings.ToLower(name) }

func findSaved(tx *store.Tx, name string) (*savedLayout, error) {
	rows, err := store.Select[savedLayout](tx, `SELECT 0, body FROM layouts WHERE key = ?`, keyOf(name))
	switch {
	case err != nil:
		return nil, err
	case len(rows) > 0:
		return &rows[0].Body, nil
	case keyOf(name) == keyOf(defaultName):
		return &savedLayout{Name: defaultName, Layout: defaultLayout(), Commands: []string{}}, nil
	}
	return nil, api.Errorf(api.NotFound, "there is no saved layout %q; get_workspace lists them in savedLayouts",
		name).At("name")
}

// savedNames are in alphabetical order, after the default's.
func savedNames(tx *store.Tx) ([]string, error) {
	rows, err := store.Select[string](tx, `SELECT 0, body -> 'name' FROM layouts WHERE key != ? ORDER BY key`,
		keyOf(defaultName))
	return append([]string{defaultName}, store.Bodies(rows)...), err
}

func (l *savedLayout) put(tx *store.Tx) error {
	names, err := savedNames(tx)
	if err != nil {
		return err
	}
	if len(names) >= api.MaxSavedLayouts &&
		!slices.ContainsFunc(names, func(name string) bool { return keyOf(name) == keyOf(l.Name) }) {
		return api.Errorf(api.TooLarge,
			"there are already %d saved layouts, which is the limit; save over one, or remove one with delete",
			api.MaxSavedLayouts).At("name")
	}
	return tx.Exec(`REPLACE INTO layouts VALUES (?, ?)`, keyOf(l.Name), store.Document(l))
}

// changeLayout completes the outcome of edit with the updated workspace.
func (svc *Service) changeLayout(
	edit func(*store.Tx, *state, *api.WorkspaceChange) error,
) (*api.WorkspaceChange, error) {
	return change(svc, func(tx *store.Tx, s *state) (_ *api.WorkspaceChange, err error) {
		outcome := &api.WorkspaceChange{Status: statusOK, Commands: []string{}}
		err = edit(tx, s, outcome)
		if err == nil {
			outcome.Workspace, err = s.describe(tx, "", len(store.Document(outcome)))
		}
		return outcome, err
	})
}

// GetLayout answers get_layout.
func (svc *Service) GetLayout(context.Context, *api.NoArguments) (*api.CurrentLayout, error) {
	s, err := svc.current()
	if err != nil {
		return nil, err
	}
	return &api.CurrentLayout{Revision: s.revision, Layout: s.Layout}, nil
}

// SetLayout answers set_layout.
func (svc *Service) SetLayout(_ context.Context, request *api.LayoutChange) (*api.WorkspaceChange, error) {
	for i, pane := range request.Layout.Panes {
		if err := compute.CheckOutputs(pane.Indicators); err != nil {
			path, cause := fmt.Sprintf("layout.panes[%d]", i), api.AsError(err)
			return nil, api.Errorf(cause.Code, "%s: %s", path, cause.Message).At(path + "." + cause.Field)
		}
	}
	commands, err := svc.checkCommands(request.Commands)
	if err != nil {
		return nil, err
	}
	return svc.changeLayout(func(_ *store.Tx, s *state, outcome *api.WorkspaceChange) error {
		if before := s.revision - 1; request.Revision != nil && *request.Revision != before {
			return api.Errorf(api.Conflict,
				"the workspace is at revision %d, not %d; call get_layout and make the change again", before,
				*request.Revision).At("revision")
		}
		if err := s.resolve(&request.Layout); err != nil {
			return err
		}
		s.show(request.Layout)
		svc.run(commands, s, outcome)
		return nil
	})
}

// SaveLayout answers save_layout.
func (svc *Service) SaveLayout(_ context.Context, request *api.LayoutSaving) (*api.WorkspaceChange, error) {
	commands, err := svc.checkCommands(request.Commands)
	if err != nil {
		return nil, err
	}
	return svc.changeLayout(func(tx *store.Tx, s *state, outcome *api.WorkspaceChange) error {
		outcome.Name, outcome.Commands = request.Name, commands
		if request.Delete {
			return s.deleteSaved(tx, request.Name)
		}
		if keyOf(request.Name) == keyOf(defaultName) {
			outcome.Name = defaultName
		}
		if request.KeepCommands {
			if earlier, err := findSaved(tx, request.Name); err == nil {
				outcome.Commands = earlier.Commands
			} else if !api.HasCode(err, api.NotFound) {
				return err
			}
		}
		s.LayoutName = outcome.Name
		return (&savedLayout{outcome.Name, s.Layout, outcome.Commands}).put(tx)
	})
}

// deleteSaved leaves the screen as it is.
func (s *state) deleteSaved(tx *store.Tx, name string) error {
	if _, err := findSaved(tx, name); err != nil {
		return err
	}
	if keyOf(s.LayoutName) == keyOf(name) {
		s.LayoutName = ""
	}
	return tx.Exec(`DELETE FROM layouts WHERE key = ?`, keyOf(name))
}

// LoadLayout answers load_layout.
func (svc *Service) LoadLayout(_ context.Context, request *api.LayoutName) (*api.WorkspaceChange, error) {
	return svc.changeLayout(func(tx *store.Tx, s *state, outcome *api.WorkspaceChange) error {
		found, err := findSaved(tx, request.Name)
		if err != nil {
			return err
		}
		s.LayoutName, outcome.Name = found.Name, found.Name
		s.show(found.Layout)
		svc.run(found.Commands, s, outcome)
		return nil
	})
}

// GetCommands answers get_layout_commands.
func (svc *Service) GetCommands(_ context.Context, request *api.LayoutName) (result *api.LayoutCommands, err error) {
	err = svc.Store.Read(func(tx *store.Tx) error {
		found, err := findSaved(tx, request.Name)
		if err == nil {
			result = &api.LayoutCommands{Name: found.Name, Commands: found.Commands}
		}
		return err
	})
	return result, err
}

// SetCommands answers set_layout_commands.
func (svc *Service) SetCommands(_ context.Context, request *api.CommandsChange) (*api.LayoutCommands, error) {
	commands, err := svc.checkCommands(request.Commands)
	if err != nil {
		return nil, err
	}
	return change(svc, func(tx *store.Tx, _ *state) (*api.LayoutCommands, error) {
		found, err := findSaved(tx, request.Name)
		if err != nil {
			return nil, err
		}
		found.Commands = commands
		return &api.LayoutCommands{Status: statusOK, Name: found.Name, Commands: commands}, found.put(tx)
	})
}
