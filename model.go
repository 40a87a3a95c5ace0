package skiff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// leastUsefulWindow is where a window gets too small for real work.
const leastUsefulWindow = 12_000

// SetModel changes the model, from the next request on. It may be another
// provider's.
func (s *Session) SetModel(name string) error {
	model, err := s.router.Resolve(name)
	if err == nil {
		model = s.priced(model)
		err = s.checkModel(model)
	}
	if err != nil {
		return err
	}
	planModel := s.planModelFor(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model = model
	s.planModel = planModel
	s.choice = name
	return nil
}

// firstModel returns the model that a session starts with.
func (s *Session) firstModel() (model provider.Model, err error) {
	cfg := s.config
	name := cmp.Or(s.opts.Model, strings.TrimSpace(cfg.Env.Get("ANTHROPIC_MODEL")), s.thread.Facts().Model)
	if s.opts.lineage != nil {
		name = cmp.Or(s.opts.Model, s.thread.Facts().Model)
	} else if name == "" && s.role != nil && !strings.EqualFold(s.role.Model, "inherit") {
		name = s.router.Qualify(s.role.Model, s.role.Path)
	}
	switch name = cmp.Or(name, cfg.Model); {
	case name == "":
		model, err = s.router.Default(context.Background())
	case s.opts.lineage != nil:
		model, err = s.router.Restore(name)
	default:
		model, err = s.router.Resolve(name)
		s.planModel = s.planModelFor(name)
	}
	if err != nil {
		return model, err
	}
	model = s.priced(model)
	return model, s.checkModel(model)
}

// planModelFor returns the model that a name has for plan mode, or nil if it has no other.
func (s *Session) planModelFor(name string) *provider.Model {
	name = route.PlanningName(name)
	if name == "" {
		return nil
	}
	model, err := s.router.Resolve(name)
	if err = cmp.Or(err, s.checkModel(model)); err != nil {
		s.warn("plan mode keeps the usual model: " + err.Error())
		return nil
	}
	return &model
}

// priced asks a model's server for the price, if a budget cannot do without it.
func (s *Session) priced(model provider.Model) provider.Model {
	if s.opts.MaxBudgetUSD <= 0 {
		return model
	}
	return s.router.Probe(context.Background(), model)
}

// modelInUse returns the user's choice, unless a skill has another for the turn, or
// the choice has another for plan mode.
func (s *Session) modelInUse() provider.Model {
	s.mu.Lock()
	defer s.mu.Unlock()
	chosen := &s.model
	if s.mode == message.ModePlan {
		chosen = cmp.Or(s.planModel, chosen)
	}
	model := *cmp.Or(s.favours.model, chosen)
	if s.opts.lineage != nil {
		return s.router.Secondary(model)
	}
	return model
}

// checkModel says why a model cannot be used, if it cannot.
func (s *Session) checkModel(model provider.Model) error {
	if model.Price == nil && s.opts.MaxBudgetUSD > 0 {
		return fmt.Errorf("the price of %q is unknown, so a budget cannot be kept; give it a price in the providers setting, or use --max-turns", model.Name())
	}
	_, err := s.router.Provider(model)
	return cmp.Or(err, s.router.Permits(model))
}

// probeWindow asks the model's server for its window and price, until it has said.
func (s *Session) probeWindow(ctx context.Context) {
	model := s.currentModel()
	probed := s.router.Probe(ctx, model)
	if remedy := route.WindowRemedy(model); remedy != "" && probed.Window < leastUsefulWindow {
		s.warn(fmt.Sprintf("%s has a window of only %d tokens; %s", model.Name(), probed.Window, remedy))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.model.Name() == model.Name() {
		s.model = probed
	}
}

// SetEffort changes the effort, from the next turn on. "auto" is the model's own.
func (s *Session) SetEffort(effort provider.Effort) error {
	level, err := parseEffort(string(effort))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effort, s.effortChosen = level, true
	return nil
}

// Models lists the models that can be used now, with the one in use. It gives
// servers a second to answer. [Session.SetModel] takes the Name of any of them.
func (s *Session) Models() []provider.Model {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	models, _ := s.router.List(ctx)
	current := s.currentModel()
	if !slices.ContainsFunc(models, func(m provider.Model) bool { return m.Name() == current.Name() }) {
		models = slices.Insert(models, 0, current)
	}
	return models
}

// Models lists the models that a [Session] with these options could use now. The
// warnings name the providers that are set up and did not answer.
func Models(ctx context.Context, opts Options) (models []provider.Model, warnings []string, err error) {
	err = preview(opts, func(s *Session) error {
		models, warnings = s.router.List(ctx)
		return nil
	})
	return models, warnings, err
}
