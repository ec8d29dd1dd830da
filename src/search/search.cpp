#include "search/search.hpp"

#include <list>

#include "check/symptoms.hpp"
#include "database/time_limit.hpp"
#include "search/coverage.hpp"
#include "search/edges.hpp"
#include "search/rehearsal.hpp"
#include "search/relevance.hpp"

namespace locktest::search {
namespace {

constexpr int floor_depth = 1;
// A real application can have several races, which are told apart by the tables that they spoil.
constexpr int64_t orders_after_violation = 12;

// Ends a search that has found a violation or used up its count.
class Enough : public std::exception {};

Names tables_of(const Inspection& inspection) {
  Names tables;
  for (const auto& difference : inspection.differences) tables.push_back(difference.table);
  return tables;
}

// The search of one program. Its results go into `found` as they come, so that they outlast an interruption.
class Search {
 public:
  Search(const Target& target, const Program& program, const Settings& settings, const Options& options,
         bool by_serial_orders, Exploration& found, Coverage& coverage)
      : program_(program),
        options_(options),
        found_(found),
        coverage_(coverage),
        testbed_(target.database, target.subject_for(program), program, settings, by_serial_orders),
        judge_(testbed_, by_serial_orders),
        maker_(program, options.users, options.run_size, testbed_.reach().is_random) {
    found_.long_routines = testbed_.reach().long_routines;
    testbed_.on_request = [this](int64_t place) {
      options_.on_progress(
          fmt::format("{} run; request {} on the way to an edge", counted(found_.schedules, "order"), place));
    };
  }

  ~Search() {
    for (const auto& note : judge_.notes()) add_note(note);
  }

  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  // False if nothing can be searched. Both the goals and a real application's pace are learnt here too.
  bool rehearse() {
    if (program_.application && options_.users > 1 && !is_repeatable(judge_, maker_)) {
      doubt("a serial order did not repeat, so the application keeps state outside the database, such as a cache",
            "empty it with steps under 'reset', or name under 'keep' the tables that must not be restored");
      return false;
    }
    judge_.choose_ids(maker_);
    if (options_.replay || options_.users == 1) return true;
    for (const size_t variable : set_ids_apart(judge_, maker_)) {
      add_note(fmt::format(
          "'{}' was taken for an id, and never made equal: that fails with no race, and is unlikely to happen",
          program_.variables[variable].name));
    }
    return true;
  }

  void replay_only(const Schedule& schedule) {
    Case serial = schedule.of;
    serial.fault.reset();
    judge_.run_in_turn(serial);
    std::optional<std::string> misfit;
    const Judged judged = judge_.run(schedule.of, replaying(schedule.steps, misfit));
    if (misfit) throw UsageError("--schedule no longer fits {}", *misfit);
    count(judged);
    if (judged.verdict != Verdict::ok) found_.finding = judge_.explain(schedule.of, judged);
  }

  void take_samples() {
    constexpr size_t most_samples = 12;
    for (const Path& path : std::span(maker_.paths()).first(std::min(maker_.paths().size(), most_samples))) {
      Case alone = maker_.alike(path);
      alone.draws.resize(1);
      const Judged judged = judge_.run_in_turn(alone);
      count(judged);
      Finding sample = judge_.explain(alone, judged);
      if (judged.verdict > worst()) {
        found_.finding = std::move(sample);
      } else {
        found_.samples.push_back(std::move(sample));
      }
    }
  }

  // Returns the refusals that no walk reached.
  std::set<Outcome> cover_floor() {
    const std::vector<Case> fresh = maker_.fresh_cases(payload_variables(program_, paths(), testbed_.schema()));
    if (!maker_.complete()) doubt("there are too many combinations of values and branches", "split the scenario");
    const StartFilter filter(program_, paths(), testbed_.footprints());
    std::vector<std::pair<const Case*, const Path*>> later;
    for (const Case& each : fresh) {
      const std::vector<const Path*> team = maker_.team_of(each);
      for (const Path& path : paths()) {
        if (filter.matters(path, team)) later.emplace_back(&each, &path);
      }
    }
    found_.planned_cases = (std::ssize(fresh) + std::ssize(later)) * (1 + std::ssize(options_.faults) * options_.users);
    for (const Case& each : fresh) add_case(each);
    for (const auto& [each, path] : later) {
      const Earlier earlier = maker_.repeating(*path, each->draws[0], 1);
      if (testbed_.is_worth_starting_from(earlier)) add_case({each->draws, earlier});
    }
    const Survey rows = survey(testbed_, maker_);
    for (const Case& each : rows.cases) add_case(each);
    std::set<Outcome> refusals;
    for (const Path& path : maker_.paths()) refusals.merge(refusals_of(path, program_));
    return cover_edges(refusals, EdgeFinder::Aim::all_goals, rows.groups);
  }

  std::set<Outcome> cover_edges(const std::set<Outcome>& refusals, EdgeFinder::Aim aim,
                                const std::vector<Group>& groups = {}) {
    EdgeFinder edges(testbed_, maker_, coverage_, aim, groups);
    std::set<Outcome> unreached = edges.seek(refusals);
    too_far_ = edges.too_far();
    for (const Case& each : edges.cases()) add_case(each);
    return unreached;
  }

  // A check that only the last unit can fail has not been put to the test.
  void doubt_far_limits() {
    for (const Goal& goal : too_far_) {
      if (coverage_.reached().contains(goal.key)) continue;
      doubt(fmt::format("the limit before {} lies further off than requests were repeated, so its edge was not raced",
                        goal.name),
            "make the limit a parameter, and give it a small value under 'explore'");
    }
  }

  // Returns the depth that every case has been searched to, which is INT_MAX if no order is left.
  int go_deeper() {
    int depth = floor_depth;
    if (options_.orders_past_floor) stop_at_ = found_.schedules + *options_.orders_past_floor;
    const auto is_open = [](const Searched& each) { return each.orders.next_depth().has_value(); };
    try {
      for (; std::any_of(cases_.begin(), cases_.end(), is_open); ++depth) {
        if (depth == options_.most_preemptions) return depth;
        found_.depth = depth;
        for (auto& each : cases_) advance(each, depth + 1);
      }
    } catch (const Enough&) {
      if (worst() == Verdict::violated) throw;
      return depth;
    }
    return INT_MAX;
  }

  [[nodiscard]] const std::vector<Path>& paths() const { return maker_.paths(); }

 private:
  struct Searched {
    Case of;
    Orders orders;
  };

  [[nodiscard]] Verdict worst() const { return found_.finding ? found_.finding->verdict : Verdict::ok; }

  void add_note(const std::string& note) {
    if (!contains(found_.notes, note)) found_.notes.push_back(note);
  }

  void doubt(const std::string& cause, const std::string& way_out) {
    if (!found_.doubt) found_.doubt = {cause, way_out};
  }

  void add_case(const Case& plain) {
    std::vector<Case> variants{plain};
    for (const Fault fault : options_.faults) {
      for (int user = 0; user < options_.users; ++user) variants.push_back({plain.draws, plain.earlier, fault, user});
    }
    for (const Case& each : variants) {
      if (!known_.insert(to_text({{}, each}, program_)).second) continue;
      Orders orders(
          options_.prunes, [this, each](const Play& play) { visit(each, play); },
          [this] { testbed_.database.check(); });
      cases_.push_back({each, std::move(orders)});
      ++found_.cases;
      // Users meet most in the first case, so where all orders are wanted, it goes ahead of the others.
      const bool ahead = cases_.size() == 1 && !options_.orders_past_floor && options_.most_preemptions != floor_depth;
      advance(cases_.back(), ahead ? floor_depth + 1 : floor_depth);
      if (worst() == Verdict::violated) throw Enough();
    }
  }

  void advance(Searched& each, int depth) {
    depth_ = depth;
    each.orders.advance(depth);
    if (each.orders.gap() == Orders::Gap::unrepeatable) {
      doubt("some orders could not be repeated",
            "take out what differs from run to run, such as a branch on the time or on chance");
    } else if (each.orders.gap() == Orders::Gap::too_many) {
      doubt("there are too many orders", "use fewer --users, or --preemptions=2");
    }
  }

  void count(const Judged& judged, bool values_are_equal = false) {
    coverage_.add(judged.trace, program_, values_are_equal);
    if (!found_.doubt) found_.doubt = judged.doubt;
    if (program_.application) {
      SymptomChecker checker;
      for (const Event& event : judged.trace.history) checker.add(event);
      found_.locks_in_a_row = std::max(found_.locks_in_a_row, checker.evidence().locks_in_a_row);
    }
    if (found_.schedules++ == 0 || judged.inspection.any(InvariantResult::Status::undecided)) {
      found_.inspection = judged.inspection;
    }
  }

  bool differs_only_by_jobs(const Inspection& inspection) {
    const Names tables = tables_of(inspection);
    const Names of_jobs = testbed_.background_tables();
    const auto is_jobs = [&](const std::string& table) { return contains(of_jobs, table); };
    if (tables.empty() || !std::all_of(tables.begin(), tables.end(), is_jobs)) return false;
    doubt(
        fmt::format("an order differs from the serial ones in `{}`, but a background job writes there too", tables[0]),
        fmt::format("turn the job off under 'env', {}", invariant_or_ignore));
    return true;
  }

  void visit(const Case& of, const Play& play) {
    if (found_.schedules >= stop_at_) throw Enough();
    const Judged judged = judge_.run(of, play);
    count(judged, maker_.with_values(of.draws[0], of.draws[0]).draws[1].variables == of.draws[1].variables);
    const auto open = std::count_if(cases_.begin(), cases_.end(), [&](const Searched& each) {
      return each.orders.next_depth() <= depth_ && each.orders.next_depth();
    });
    options_.on_progress(fmt::format(
        "{} run; {} left with up to {}", counted(found_.schedules, "order"),
        counted(found_.depth < floor_depth ? std::max<int64_t>(1, found_.planned_cases - found_.cases) : open + 1,
                "case"),
        counted(depth_, "preemption")));
    if (differs_only_by_jobs(judged.inspection)) return;
    const auto has_same_tables = [&](const Finding& known) {
      return tables_of(known.inspection) == tables_of(judged.inspection);
    };
    const bool is_another = judged.verdict == Verdict::violated && worst() == Verdict::violated &&
                            !has_same_tables(*found_.finding) &&
                            std::none_of(found_.others.begin(), found_.others.end(), has_same_tables);
    // A failure that follows from our holding a request up, as when its own timeout fires, is not its fault.
    const bool trusted = judged.verdict == Verdict::violated || !judged.trace.irregular;
    if ((judged.verdict > worst() || is_another) && trusted) confirm(of, judged);
    if (worst() != Verdict::violated) return;
    stop_at_ =
        std::min(stop_at_,
                 found_.schedules + (program_.application && program_.invariants.empty() ? orders_after_violation : 0));
    if (found_.schedules >= stop_at_) throw Enough();
  }

  // Convicting right code is as bad as passing wrong code, so a finding must repeat.
  void confirm(const Case& of, const Judged& first) {
    if (const auto again = judge_.repeat(of, first)) {
      Finding finding = judge_.explain(of, *again);
      if (again->verdict == worst()) return found_.others.push_back(std::move(finding));
      found_.finding = std::move(finding);
    } else if (!judge_.is_by_chance(of, first)) {
      const Names tables = tables_of(first.inspection);
      if (tables.empty() || tables[0].empty()) {
        return doubt("a failure did not repeat", "take out what differs from run to run");
      }
      doubt(fmt::format("a difference in `{}` did not repeat, so it may come from chance", tables[0]),
            invariant_or_ignore);
    }
  }

  const Program& program_;
  const Options& options_;
  Exploration& found_;
  Coverage& coverage_;
  Testbed testbed_;
  Judge judge_;
  CaseMaker maker_;
  std::list<Searched> cases_;
  std::set<std::string> known_;
  std::vector<Goal> too_far_;
  int depth_ = 0;
  int64_t stop_at_ = INT64_MAX;
};

void note_doubts(const Coverage& coverage, const Settings& settings, const Options& options, Exploration& found) {
  if (found.doubt) return;
  if (!coverage.any_success()) found.doubt = {"no request succeeded", "the timeline shows what one request does"};
  for (const Fault fault : options.faults) {
    if (!coverage.met(fault)) {
      found.doubt = {fmt::format("--fault {} never struck", fault_names[index_of(fault)]),
                     "it strikes requests that write"};
    }
  }
  // Across instances, only a lock outside them can keep requests apart.
  if (coverage.never_overlapped() && settings.instances == 1) {
    found.doubt = {"the requests never overlapped: each waited inside the application until the other was done",
                   "give it a pool and threads for two under 'env', or run two copies with --instances=2"};
  }
}

void search(const Target& target, const Settings& settings, const Options& options, bool by_serial_orders,
            Exploration& found) {
  Coverage coverage;
  std::set<Outcome> unreached;
  int depth = 0;
  std::vector<Path> paths;
  {
    Search small(target, target.program, settings, options, by_serial_orders, found, coverage);
    if (!small.rehearse()) return;
    if (options.replay) small.replay_only(*options.replay);
    if (!options.replay && options.users == 1) small.take_samples();
    if (options.replay || options.users == 1) return note_doubts(coverage, settings, {}, found);
    unreached = small.cover_floor();
    depth = small.go_deeper();
    small.doubt_far_limits();
    paths = small.paths();
    if (!coverage.any_success() && !found.finding) small.take_samples();
  }
  // The values under `explore:` are only a shortcut.
  found.depth = 0;
  if (target.full_size != nullptr && !unreached.empty()) {
    Search full(target, *target.full_size, settings, options, by_serial_orders, found, coverage);
    if (!full.rehearse()) return;
    full.cover_edges(unreached, EdgeFinder::Aim::refusals_only);
    depth = std::min(depth, full.go_deeper());
  }
  found.exhausted = depth == INT_MAX && !found.doubt;
  found.depth = depth == INT_MAX ? floor_depth : depth;
  found.unreached = coverage.unreached(paths, target.program);
  note_doubts(coverage, settings, options, found);
}

std::string way_to_finish(const Exploration& found, Duration spent) {
  if (found.depth >= floor_depth) return "raise --time-limit, or ask for fewer orders with --preemptions";
  if (found.cases < 2 || found.cases >= found.planned_cases) {
    return "raise --time-limit, give small values under 'explore', or name only the refusals that users meet when they "
           "come one after another (a version conflict is none)";
  }
  return fmt::format(
      "raise --time-limit: at this pace its {} take {}; or use fewer branches and variables",
      counted(found.planned_cases, "case"),
      format_duration(std::chrono::ceil<std::chrono::minutes>(spent / found.cases * found.planned_cases)));
}

}  // namespace

Exploration run(const Target& target, const Settings& load_settings, const Options& options) {
  Settings settings = settings_for(load_settings, target.program, options.users);
  settings.reorders_everything = !options.prunes;
  Exploration found;
  const TimeLimit limit(target.database, settings.time_limit);
  for (const bool by_serial_orders : {target.program.invariants.empty(), true}) {
    found = {.users = options.users, .replayed = options.replay.has_value(), .notes = found.notes};
    try {
      search(target, settings, options, by_serial_orders, found);
    } catch (const NoInvariantLeft&) {
      continue;
    } catch (const Enough&) {
      break;
    } catch (const std::runtime_error&) {
      if (!target.database.stop.requested() && !target.database.out_of_time) throw;
      found.interrupted = target.database.stop.requested()
                              ? "interrupted by a signal"
                              : fmt::format("the time limit of {} ran out", format_duration(settings.time_limit));
      const std::string way_out = target.database.stop.requested() ? "" : way_to_finish(found, settings.time_limit);
      if (!found.doubt) found.doubt = {found.interrupted, way_out};
    }
    break;
  }
  return found;
}

}  // namespace locktest::search
