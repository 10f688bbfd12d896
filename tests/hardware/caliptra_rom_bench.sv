// Sets the inputs of an ecc_pm_sequencer from each line of the standard input, and prints the
// output that follows. The clock is one of those inputs, so what happens between edges shows too.
module caliptra_rom_bench;
    localparam STDIN = 32'h8000_0000;

    logic clka, reset_n, zeroize, ena;
    logic [11:0] addra;
    wire [17:0] douta;

    ecc_pm_sequencer #(.ADDR_WIDTH(12), .DATA_WIDTH(18)) rom (.*);

    initial begin
        while ($fscanf(STDIN, "%d %d %d %d %d", clka, reset_n, zeroize, ena, addra) == 5)
            #1 $display("%h", douta);
    end
endmodule
