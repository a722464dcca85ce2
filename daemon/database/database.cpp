#include "database/database.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "database/sent_ahead_file.hpp"

namespace spillway {
namespace {

constexpr const char* create_marker = "create-upstream";

std::unique_ptr<Storage> storage_in(const std::shared_ptr<Directory>& directory, bool on_disk) {
  return on_disk ? disk_storage(directory) : memory_storage();
}

// Also a database that keeps its lines in memory keeps its totals on disk.
std::shared_ptr<TotalsFile> open_totals(const Directories& directories, const StateDirectory& state) {
  return std::make_shared<TotalsFile>(storage_in(directories.spool, state.locked()), WallClock::now());
}

Totals totals_of(const QueueStats& queue, std::uint64_t dead_letters_evicted) {
  return {.lines_delivered = queue.lines_delivered,
          .lines_skipped = queue.lines_skipped,
          .dead_letters_evicted = dead_letters_evicted};
}

std::shared_ptr<DeadLetters> open_dead_letters(const std::string& name, const Directories& directories,
                                               const DatabaseContext& context) {
  return std::make_shared<DeadLetters>(
      storage_in(directories.dead_letters, context.state.locked()),
      std::bind_front(&Reporter::Channel::report_lost_letters, Reporter::Channel(context.reporter, name)));
}

class Alarm {
 public:
  explicit Alarm(Loop& loop) : timer_(loop, [this] { std::exchange(ring_, nullptr)(); }) {}

  void set(Instant time, std::function<void()> ring) {
    ring_ = std::move(ring);
    timer_.set(time);
  }

 private:
  std::function<void()> ring_;
  Timer timer_;
};

}  // namespace

Database::Database(const DatabaseConfig& config, const DatabaseContext& context,
                   std::function<void()> room_was_made)
    : directories_(context.state.directories_of(config.name)),
      sender_loop_(context.threads.sender),
      queue_(std::make_shared<Queue>(config, storage_in(directories_.spool, config.spool.on_disk),
                                     context.reporter)),
      dead_letters_(open_dead_letters(config.name, directories_, context)),
      totals_file_(open_totals(directories_, context.state)),
      syncer_(std::make_shared<Syncer>(
          config.name, Syncer::Dependencies{.queue = queue_,
                                            .totals_file = totals_file_,
                                            .totals_of_this_run =
                                                [queue = queue_, letters = dead_letters_] {
                                                  return totals_of(queue->stats(), letters->counts().evicted);
                                                },
                                            .loop = sender_loop_,
                                            .worker = context.threads.syncs})),
      packer_(config.spool.on_disk
                  ? std::make_shared<Packer>(config.name, queue_, sender_loop_, context.threads.packing)
                  : nullptr),
      config_(std::make_shared<DatabaseConfig>(config)),
      series_limit_(std::make_shared<SeriesLimit>(config.name_for_senders(), config.max_series)),
      was_asked_to_create_(queue_->log().storage().open(create_marker, Storage::Access::read) != nullptr) {
  Executor& disk_worker = context.threads.reads;
  const Queue::Backlog backlog = queue_->backlog();
  sender_ = std::make_shared<Sender>(
      config_,
      Sender::Dependencies{.queue = queue_,
                           .dead_letters = dead_letters_,
                           .buffers = context.buffers,
                           .loop = sender_loop_,
                           .spool_worker = config.spool.on_disk ? disk_worker : sender_loop_,
                           .disk_worker = disk_worker,
                           .find_server = std::bind_front(&Servers::find, context.servers),
                           .set_alarm = std::bind_front(&Alarm::set, std::make_shared<Alarm>(sender_loop_))},
      Random(std::random_device()()), take_sent_ahead(queue_->log().storage(), {backlog.head, backlog.tail}));
  syncer_->set_interval(config.spool.sync_interval);
  series_limit_->load(queue_->log().storage());

  const auto wake_sender = [&loop = sender_loop_, weak = std::weak_ptr(sender_)] {
    loop.post([weak] {
      if (const auto sender = weak.lock()) sender->look_at_queue();
    });
  };
  const auto note_change = [weak_syncer = std::weak_ptr(syncer_), weak_packer = std::weak_ptr(packer_)] {
    if (const auto syncer = weak_syncer.lock()) syncer->note_change();
    if (const auto packer = weak_packer.lock()) packer->note_change();
  };
  queue_->connect({wake_sender, note_change, std::move(room_was_made)});
}

Database::~Database() {  // NOLINT(bugprone-exception-escape): only memory can fail.
  stop(Instant::min());
  sender_loop_.post([ends_there = std::move(sender_)] {});
}

void Database::start() {
  if (const std::uint64_t lines = queue_->backlog().lines) {
    spdlog::info("{}: {} waiting in the spool", name(), counted(lines, "line"));
  }
  // The last run may have left lines that are not synced, or not packed.
  syncer_->note_change();
  if (packer_) packer_->note_change();
  const std::scoped_lock lock(mutex_);
  started_ = true;
  sender_->configure(config_);
}

Database::Settings Database::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

std::shared_ptr<SeriesLimit> Database::series_limit() const {
  const std::scoped_lock lock(mutex_);
  return series_limit_;
}

DatabaseStats Database::stats() const {
  DatabaseStats stats = sender_->stats();
  stats.lifetime = totals_file_->lifetime(totals_of(stats, stats.dead_letters_evicted));
  return stats;
}

void Database::configure(const DatabaseConfig& config) {
  queue_->configure(config);
  series_limit()->set_max(config.max_series);
  syncer_->set_interval(config.spool.sync_interval);
  const std::scoped_lock lock(mutex_);
  use(config);
}

// Needs the lock.
void Database::use(DatabaseConfig config) {
  config.create_database = config.create_database || was_asked_to_create_;
  config_ = std::make_shared<DatabaseConfig>(std::move(config));
  if (started_) sender_->configure(config_);
}

void Database::set_replicas(std::span<const std::shared_ptr<Database>> replicas) {
  std::vector<std::weak_ptr<Queue>> others;
  for (const auto& replica : replicas) {
    if (replica.get() != this) others.emplace_back(replica->queue_);
  }
  queue_->set_other_replicas(std::move(others));
  if (replicas.empty()) return;
  // A replica that has just been added knows none.
  const auto known_series = [](const auto& replica) { return replica->series_limit()->known_series(); };
  std::shared_ptr<SeriesLimit> shared = std::ranges::max(replicas, {}, known_series)->series_limit();
  const std::scoped_lock lock(mutex_);
  series_limit_ = std::move(shared);
}

void Database::create_when_missing() {
  if (const std::scoped_lock lock(mutex_); was_asked_to_create_) return;
  Storage& spool = queue_->log().storage();
  spool.open(create_marker, Storage::Access::write);
  spool.sync();
  const std::scoped_lock lock(mutex_);
  was_asked_to_create_ = true;
  use(*config_);
}

void Database::purge(Sender::PurgeCallback callback) {
  sender_->purge([syncer = syncer_, callback = std::move(callback)](const PurgeResult& result) {
    if (!result.problem.empty()) return callback(result);
    syncer->after_sync([callback, result](const std::string& error) {
      callback({result.purged, result.unsure,
                error.empty() ? "" : error + "; after a restart, the lines may be waiting again"});
    });
  });
}

bool Database::close() {
  const Queue::Append keeps_replays_out(*queue_);
  queue_->save_clock();
  bool synced = true;
  try {
    syncer_->close();
    if (is_finished()) save_sent_ahead(queue_->log().storage(), sender_->sent_ahead());
  } catch (const std::system_error& error) {
    synced = false;
    spdlog::error("{}: {}", name(), error.what());
  }
  try {
    series_limit()->save(queue_->log().storage());
  } catch (const std::system_error& error) {
    spdlog::warn("{}: max_series will not know this run's series after a restart: {}", name(), error.what());
  }

  const std::uint64_t lines = queue_->backlog().lines;
  if (lines == 0) return true;
  const SpoolConfig spool = config()->spool;
  if (spool.on_disk && !spool.ephemeral) {
    spdlog::info("{}: {} left in the spool for the next start", name(), counted(lines, "line"));
    return synced;
  }
  spdlog::error("{}: lost {}: not delivered in time, and {}", name(), counted(lines, "line"),
                spool.on_disk ? "the spool is ephemeral" : "there is no spool");
  return false;
}

}  // namespace spillway
